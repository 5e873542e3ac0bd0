// The round: one page for all of a site's traps, so that it goes on working with no signal.
import { clockTime, dayText, momentText, plural } from "./api.js";
import { recalled, remember } from "./kept.js";
import { badge, element, icon, showAll } from "./notices.js";
import { add, loaded, outbox } from "./outbox.js";
import { addPhotos, countText, photoBadge, sentence } from "./photos.js";
import { monday, Round, sidesLeft, today } from "./round_state.js";

const REFRESH = 30_000;
const PHOTOS_SHOWN = 6;
const page = document.querySelector("#round");
const part = (name) => page.querySelector(`[data-part="${name}"]`);
const round = new Round(page.dataset.site);
const options = part("options").elements;
const chosen = recalled(`round options ${round.site}`) ?? {};
const replaced = part("replaced");
const onCard = part("on-card");
const extraClasses = new Set();
let stops = [];
let current;
let refreshing;

const sides = (stop) => (options.sides.value === "2" && stop.kind === "sticky" ? ["front", "back"] : [null]);
const isToday = (time) => time.startsWith(today());
const isDone = (stop) => stop.counts.length > 0 || !sidesLeft(stop, sides(stop)).length;
const currentStop = () => stops.find(({ id }) => id === current);

/** Its words, colour and picture. */
function statusOf(stop) {
  const left = sidesLeft(stop, sides(stop));
  if (stop.refused) return ["Not stored", "alarm", "close"];
  if (isDone(stop)) return stop.unsent ? ["Done, not sent yet", "info", "clock"] : ["Done", "good", "check"];
  if (stop.photos[0]?.count === null) return ["Take again", "alarm", "warning"];
  return left.length < sides(stop).length ? [`${left[0] === "back" ? "Back" : "Front"} to do`, "warn", "camera"] : ["To do"];
}

function drawnStop({ key, name, status, isCurrent }) {
  const link = element("a", { href: `#${key}` }, element("b", {}, name), badge(...status));
  if (isCurrent) link.setAttribute("aria-current", "true");
  return element("li", {}, link);
}

function drawnCamera({ side, about, ticket, needed, first }) {
  const input = element("input", { type: "file", accept: "image/*" });
  input.setAttribute("capture", "environment");
  input.onchange = () => {
    const wasReplaced = stops.find((stop) => stop.ticket === ticket).replaced.some(isToday);
    addPhotos(input, { about, fields: { ticket, side } });
    // The card was replaced after its last photo, which is now this one.
    if (wasReplaced) add({ about, fields: { ticket, time: clockTime(), replaced: true } });
    (page.querySelector("#stop .main input, #stop button.main:not([hidden])") ?? part("name")).focus();
  };
  const words = side ? `${side === "back" ? "Back" : "Front"}${needed ? "" : " again"}` : needed ? "Take photo" : "Take another";
  return element("label", { className: `button big grow ${first ? "main" : ""}` }, icon("camera"), words, input);
}

function drawnPhoto(photo) {
  const words = [photo.side && sentence(photo.side).slice(0, -1), momentText(photo.time)].filter(Boolean).join(" · ");
  const about = element("div", {}, words, photo.warning && element("div", { className: "small" }, sentence(photo.warning)));
  if (!photo.id) return element("li", {}, about, badge("Waiting", "info", "clock"));
  const link = element("a", { href: `/review/${photo.id}`, ariaLabel: `${countText(photo)}: review` }, photoBadge(photo));
  return element("li", {}, about, photo.count === null ? photoBadge(photo) : link);
}

function note({ label, ticket }, fields) {
  add({ about: label, fields: { ticket, time: clockTime(), ...fields } });
}

function drawnCount({ id, name }) {
  const stop = stops.find((one) => one.id === id);
  const input = element("input", { type: "number", min: 0, max: 999_999_999, inputMode: "numeric", name });
  input.onchange = () => {
    const counts = { [name]: input.value === "" ? null : Number(input.value) };
    if (input.reportValidity()) note(stop, { counts, on_card: onCard.checked });
  };
  return element("label", {}, name, input);
}

function showCounts(stop) {
  const counts = stop.counts.filter(({ time }) => isToday(time));
  const names = new Set([...round.told.classes, ...extraClasses, ...counts.map((one) => one.class)]);
  showAll(part("counts"), [...names].map((name) => ({ key: name, id: stop.id, name })), drawnCount);
  for (const input of part("counts").querySelectorAll("input:not(:focus, :invalid)")) {
    input.value = counts.find((one) => one.class === input.name)?.count ?? "";
  }
  onCard.checked = counts[0]?.on_card ?? chosen.onCard ?? round.told.on_card;
}

function showStop(stop) {
  const place = stops.indexOf(stop);
  const left = isDone(stop) ? [] : sidesLeft(stop, sides(stop));
  const following = [...stops.slice(place + 1), ...stops.slice(0, place)].find((one) => !isDone(one));
  const last = stop.last ? ` · last checked ${dayText(stop.last)}` : "";
  part("name").textContent = stop.name;
  part("about").textContent = `${place + 1} of ${stops.length}${last}`;
  part("status").replaceChildren(badge(...statusOf(stop)));
  const cameras = sides(stop).map((side) => {
    const needed = sidesLeft(stop, sides(stop)).includes(side);
    return { key: side, side, about: stop.label, ticket: stop.ticket, needed, first: side === left[0] };
  });
  showAll(part("cameras"), cameras, drawnCamera);
  showAll(part("photos"), stop.photos.slice(0, PHOTOS_SHOWN).map((photo) => ({ ...photo, key: photo.id ?? photo.key })), drawnPhoto);
  replaced.checked = stop.replaced.some(isToday);
  replaced.closest("label").hidden = stop.kind !== "sticky";
  showCounts(stop);
  part("entries").href = `/checks/photos?${new URLSearchParams({ trap: stop.label })}`;
  Object.assign(part("previous"), { disabled: !place, value: stops[place - 1]?.id });
  Object.assign(part("next"), { hidden: !following, value: following?.id });
  part("next").querySelector("span").textContent = `${isDone(stop) ? "Next" : "Skip to"}: ${following?.name}`;
  part("next").classList.toggle("main", isDone(stop));
}

function show() {
  if (!round.told?.stops.length) return;
  options.sides.value = chosen.sides ?? (round.told.both_sides ? "2" : "1");
  options.since.value = chosen.since ?? "week";
  stops = round.stops(options.since.value === "week" ? monday() : today());
  current = (currentStop() ?? stops.find((stop) => !isDone(stop)) ?? stops[0]).id;
  const done = stops.filter(isDone).length;
  const progress = done < stops.length ? `${done} of ${plural(stops.length, "trap")} done, ${stops.length - done} left` : "The round is done";
  if (part("progress").textContent !== progress) part("progress").textContent = progress;
  part("finished").hidden = done < stops.length;
  Object.assign(page.querySelector("progress"), { max: stops.length, value: done });
  const rows = stops.map((stop) => ({ key: stop.id, name: stop.name, status: statusOf(stop), isCurrent: stop.id === current }));
  showAll(part("stops"), rows, drawnStop);
  showStop(currentStop());
  page.hidden = false;
}

function goTo(id) {
  document.activeElement.blur(); // a count that is being typed belongs to the trap being left
  current = Number(id);
  history.replaceState(null, "", `#${id}`);
  show();
  part("name").focus({ preventScroll: true });
  document.querySelector("#stop").scrollIntoView({ block: "nearest" });
}

function choose(choices) {
  remember(`round options ${round.site}`, Object.assign(chosen, choices));
}

async function refresh() {
  const fault = await round.refresh().catch((error) => error);
  Object.assign(document.querySelector("#unloaded"), { textContent: fault?.message, hidden: !fault || round.told });
  show();
  clearTimeout(refreshing);
  refreshing = setTimeout(refresh, REFRESH);
}

part("stops").onclick = (event) => {
  event.preventDefault();
  if (event.target.closest("a")) goTo(event.target.closest("a").hash.slice(1));
};
part("previous").onclick = part("next").onclick = ({ currentTarget }) => goTo(currentTarget.value);
part("options").onchange = ({ target }) => {
  if (target === options.since) current = undefined;
  choose({ sides: options.sides.value, since: options.since.value });
  show();
};
replaced.onchange = () => note(currentStop(), { replaced: replaced.checked });
onCard.onchange = () => {
  const typed = currentStop().counts.filter(({ time }) => isToday(time));
  const counts = Object.fromEntries(typed.map((one) => [one.class, one.count]));
  choose({ onCard: onCard.checked });
  if (typed.length) note(currentStop(), { counts, on_card: onCard.checked });
};
part("by-eye").open = chosen.byEye ?? false;
part("by-eye").ontoggle = ({ target }) => choose({ byEye: target.open });
part("another").onsubmit = (event) => {
  event.preventDefault();
  extraClasses.add(event.target.elements.name.value.trim());
  event.target.reset();
  show();
  part("counts").querySelector("label:last-child input").focus();
};
addEventListener("online", refresh);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) part("counts").querySelector(":focus")?.blur(); // which saves it
  else refresh();
});

current = Number(location.hash.slice(1));
await loaded;
// With a poor signal, what was kept from last time will do.
await Promise.race([refresh(), new Promise((resolve) => setTimeout(resolve, 1500))]);
show();
outbox.addEventListener("change", show);
