// Why a rule is not applied. That takes every trap's counts, so the page does not wait for it.
import { request } from "./api.js";
import { element } from "./notices.js";

const problems = await request("GET", "/api/rules/problems").catch(({ message }) => [message]);
document.querySelector("#problems").append(...problems.map((words) => element("p", { className: "note" }, words)));
