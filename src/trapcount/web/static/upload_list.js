// What became of each photo that was added on this device, and mending those that were refused.
import { momentText, plural } from "./api.js";
import { badge, confirmed, element, showAll } from "./notices.js";
import { listed, outbox, remove, retry } from "./outbox.js";
import { photoBadge, sentence } from "./photos.js";

const section = document.querySelector("#sent");
const dialog = document.querySelector("#mend");
const mend = dialog.querySelector("form");
const OUTCOMES = ["not stored", "not counted", "waiting", "counted"];

function outcome({ state, photo }) {
  if (state === "sent") return photo.count === null ? "not counted" : "counted";
  return state === "refused" ? "not stored" : "waiting";
}

const shown = () => listed().filter(({ name, state }) => name || state !== "sent");
const link = (href, words) => element("a", { href, className: "button quiet" }, words);
const button = (words, onclick) => element("button", { className: "quiet", onclick }, words);

/** The fields that put a photo on the trap of this name. A new name makes a trap. */
export function placeNamed(name) {
  const key = (text) => text.normalize().trim().replace(/\s+/g, " ").toLowerCase();
  const known = [...document.querySelector("#traps").options].find(({ value }) => key(value) === key(name));
  return known ? { ticket: known.dataset.ticket } : { trap: name };
}

export function clearCounted() {
  for (const item of shown()) if (outcome(item) === "counted") remove(item.key);
}

async function discard({ key, name, state }) {
  const question = `${name ?? "This entry"} may be on this device only. Remove it without sending it?`;
  if (state === "sent" || (await confirmed(question, "Remove"))) remove(key);
}

function openMending(item) {
  mend.reset();
  mend.querySelector(".note").textContent = `${item.name}: ${item.fault}`;
  const { trap, time } = mend.elements;
  trap.placeholder = item.about;
  mend.onsubmit = () => {
    const { ticket, trap: typed, label, unsorted, ...rest } = item.fields;
    const fields = trap.value ? { ...rest, ...placeNamed(trap.value) } : item.fields;
    retry(item.key, { about: trap.value || item.about, fields: { ...fields, ...(time.value && { time: time.value }) } });
  };
  dialog.showModal();
}

function sentRow({ key, photo }) {
  const undated = photo.time_from === "upload" && "It has no date, so it is dated by this device's clock.";
  const advice = photo.count === null ? `${sentence(photo.reason)} Take another photo.` : sentence(photo.warning);
  const checks = `?${new URLSearchParams({ trap: photo.trap })}`;
  const asked = photo.trap && photo.question;
  return {
    about: [photo.trap ?? "To be sorted", photo.side, momentText(photo.time)],
    status: photoBadge(photo),
    notes: [advice, asked, undated],
    actions: [
      asked && link(`/checks${checks}`, "Answer"),
      photo.trap && photo.count !== null && link(`/review/${photo.id}`, "Review"),
      photo.trap && link(`/checks/photos${checks}`, "Change"),
      photo.count === null && button("Hide", () => remove(key)),
    ],
  };
}

function unsentRow(item) {
  const about = [item.about, item.fields.side];
  if (item.state === "refused") {
    const again = button(item.name ? "Correct" : "Send again", () => (item.name ? openMending(item) : retry(item.key)));
    const actions = [again, button("Remove", () => discard(item))];
    return { about, status: badge("Not stored", "alarm", "close"), notes: [item.fault], actions };
  }
  const status = element("span", { className: "progress" });
  return { about, status, notes: [], actions: [button("Cancel", () => discard(item))] };
}

function drawn(item) {
  const { about, status, notes, actions } = item.state === "sent" ? sentRow(item) : unsentRow(item);
  const words = element(
    "div",
    { className: "grow" },
    element("b", {}, item.name ?? "Counts and card"),
    " ",
    status,
    element("div", { className: "small" }, about.filter(Boolean).join(" · ")),
    ...notes.map((note) => note && element("div", {}, note)),
  );
  return element("li", { id: item.key }, words, element("div", { className: "actions" }, ...actions));
}

function show() {
  const all = shown().reverse();
  const groups = OUTCOMES.map((words) => all.filter((item) => outcome(item) === words));
  const tally = groups.map((group, place) => group.length && `${group.length} ${OUTCOMES[place]}`);
  const total = plural(all.length, all.every(({ name }) => name) ? "photo" : "item");
  const summary = `${total}: ${tally.filter(Boolean).reverse().join(", ")}`;
  if (section.querySelector("h2").textContent !== summary) section.querySelector("h2").textContent = summary;
  section.hidden = !all.length;
  section.querySelector("header button").hidden = !groups.at(-1).length;
  showAll(section.querySelector("ul"), groups.flat().map(({ progress, unkept, ...item }) => item), drawn);
  for (const { key, progress } of groups[OUTCOMES.indexOf("waiting")]) {
    const words = progress === undefined ? "Waiting" : progress < 1 ? `Sending, ${Math.floor(100 * progress)}%` : "Counting";
    const holder = document.getElementById(key).querySelector(".progress");
    if (holder.textContent !== words) holder.replaceChildren(badge(words, "info", "clock"));
  }
}

section.querySelector("header button").onclick = clearCounted;
outbox.addEventListener("change", show);
show();
