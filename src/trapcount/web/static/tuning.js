// Watching and ending a fine-tuning run. Its form starts it.
import { request } from "./api.js";
import { showFault } from "./forms.js";

const PAUSE = 2000;
const WORDS = {
  running: ["Running", "It is running. You can close this page meanwhile."],
  done: ["Finished", "It has finished. Read its count error below before you use it."],
  unfit: ["Not usable", "It has finished, but counts too poorly to use. Review more photos, or train for longer."],
  failed: ["Failed", "It has failed, for the reason below."],
  cancelled: ["", "It was cancelled."],
  none: ["", ""],
};
const $ = (selector) => document.querySelector(selector);
const form = $("#tuning form");
let timer;

async function show() {
  clearTimeout(timer);
  const run = await request("GET", "/api/tuning").catch(() => null);
  const running = run?.state === "running";
  if (!run || running) timer = setTimeout(show, PAUSE);
  if (!run) return;
  const [badge, sentence] = WORDS[run.state];
  Object.assign($("#tuning-badge"), { textContent: badge, hidden: !badge });
  $("#tuning-state").textContent = run.in_use ? "New photos are counted with the fine-tuned model." : sentence;
  Object.assign($("#tuning progress"), { value: run.share, hidden: !running });
  Object.assign($("#tuning pre"), { textContent: run.lines.join("\n"), hidden: !run.lines.length });
  $("#stop-tuning").hidden = !running;
  $("#start-tuning").hidden = form.querySelector("label").hidden = running;
  $("#use-tuned").hidden = run.state !== "done" || run.in_use;
}

const send = (method, address) => request(method, address).then(() => showFault(form), (error) => showFault(form, error)).then(show);
form.addEventListener("saved", show);
$("#stop-tuning").onclick = () => send("DELETE", "/api/tuning");
$("#use-tuned").onclick = () => send("POST", "/api/tuning/use");
show();
