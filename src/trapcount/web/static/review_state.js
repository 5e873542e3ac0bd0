// What the review screen says about the photo: the tally, the legend, a clash, and which tools work.
import { insects, plural } from "./api.js";
import { UNNAMED } from "./boxes.js";
import { classColour } from "./viewer.js";

export const find = (selector) => document.querySelector(selector);
const menu = find("#class");
const SAVING = { saving: "Saving…", slow: "Try again", failed: "Try again" };
let legend = "";

export const classes = () => [...menu.options].map((option) => option.value).filter(Boolean);

export function offerClass(name) {
  if (!classes().includes(name)) menu.add(new Option(name, name), menu.length - 1);
}

export function say(message, kind = "") {
  Object.assign(find("#message"), { textContent: message, hidden: !message, className: `note ${kind}` });
}

export function showState({ photo, boxes, saver, adding, hiding, className }) {
  const { list, chosen, clashes } = boxes;
  const [fresh, old] = [true, false].map((isNew) => list.filter((box) => box.new === isNew).length);
  const done = photo.reviewed && !boxes.changed && saver.state === "idle";
  const texts = {
    "#tally b": photo.count === null && !list.length ? "Not counted" : insects(list.length),
    "#tally .new": fresh + old ? `${fresh} new` : "",
    "#tally .old": fresh + old ? `${old} old` : "",
    "#save": SAVING[saver.state] ?? (done ? "Saved" : "Save"),
    "#chosen": chosen ? `Chosen: ${described(chosen)}.` : "",
    "#clash b": plural(clashes.length, "clash", "clashes"),
    "#clash span": chosen?.clash ? clashWords(chosen.clash) : "",
  };
  for (const [selector, text] of Object.entries(texts)) {
    if (find(selector).textContent !== text) find(selector).textContent = text;
  }
  const off = { save: done, remove: !chosen, undo: !boxes.canUndo, redo: !boxes.canRedo, previous: !list.length, doubtful: !list.length, unreview: !photo.reviewed };
  for (const [id, disabled] of Object.entries(off)) find(`#${id}`).disabled = disabled;
  const hidden = { clash: !clashes.length, mine: !chosen?.clash, theirs: !chosen?.clash, "to-clash": chosen?.clash, slow: saver.state !== "slow" };
  for (const [id, isHidden] of Object.entries(hidden)) find(`#${id}`).hidden = Boolean(isHidden);
  find("#add").setAttribute("aria-pressed", adding);
  find("#hide").setAttribute("aria-pressed", hiding);
  showLegend(list);
  menu.value = chosen?.class ?? className;
}

function showLegend(list) {
  const totals = new Map();
  for (const box of list) totals.set(box.class, (totals.get(box.class) ?? 0) + 1);
  totals.delete(UNNAMED);
  if (legend === (legend = JSON.stringify([...totals]))) return;
  for (const name of totals.keys()) offerClass(name);
  find("#legend").replaceChildren(...classes().flatMap((name, number) => {
    if (!totals.has(name)) return [];
    const [item, key] = ["li", "b"].map((tag) => document.createElement(tag));
    Object.assign(key, { textContent: number + 1 }).style.background = classColour(number);
    item.append(key, `${name}: ${totals.get(name)}`);
    return item;
  }));
}

function described(box) {
  const age = box.new === null ? "" : box.new ? ", new" : ", old";
  return `${box.class}${age}, ${box.bbox.slice(2).map(Math.round).join(" by ")} pixels`;
}

function clashWords({ mine, theirs }) {
  if (!mine) return `You deleted this box. They changed it, and have it as ${theirs.class}.`;
  if (!theirs) return "You changed this box. It was deleted meanwhile.";
  const names = mine.class === theirs.class ? "" : `You call it ${mine.class}; they call it ${theirs.class}. `;
  return names + (mine.bbox === theirs.bbox ? "" : "You drew it differently. Theirs is dashed.");
}
