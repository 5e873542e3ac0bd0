// On every page: a line about what this device has not yet got to the server.
import { plural } from "./api.js";
import { element, showAll } from "./notices.js";
import { listed, outbox, sendNow, trouble } from "./outbox.js";

// A page that lists the outbox itself gives this a place where it moves no button.
const own = document.querySelector("#outbox");
const holder = own ?? element("div", { id: "outbox", className: "screen" });

function named(items) {
  const photos = items.filter(({ name }) => name).length;
  const notes = items.length - photos;
  return [photos && plural(photos, "photo"), notes && plural(notes, "entry", "entries")].filter(Boolean).join(" and ");
}

function notices() {
  const [waiting, refused] = ["waiting", "refused"].map((state) => listed().filter((item) => item.state === state));
  const [wait, were] = [waiting.length > 1 ? "wait" : "waits", refused.length > 1 ? "were" : "was"];
  const safety = waiting.some(({ unkept }) => unkept)
    ? "This device could not keep everything: leave this page open."
    : "Sending goes on by itself when the signal is back.";
  const cause = trouble?.status ? trouble.message : "";
  return [
    waiting.length && trouble && { key: "waiting", words: `${named(waiting)} ${wait} on this device. ${cause} ${safety}` },
    waiting.length && !trouble && !own && { key: "sending", words: `Sending ${named(waiting)}…` },
    refused.length && location.pathname !== "/upload" && { key: "refused", words: `${named(refused)} ${were} not stored.` },
  ].filter(Boolean);
}

function drawn({ key, words }) {
  const action =
    key === "waiting"
      ? element("button", { className: "quiet", onclick: sendNow }, "Try now")
      : element("a", { href: "/upload#sent" }, key === "refused" ? "See why" : "See them");
  return element("p", { className: `note ${key === "refused" ? "alarm" : "info"}` }, words, " ", action);
}

if (!own && !document.body.matches(".bare")) document.querySelector("main").prepend(holder);
outbox.addEventListener("change", () => showAll(holder, notices(), drawn));
