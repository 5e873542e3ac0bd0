// The teaching page. Its address holds the view and the filters, so Back and reloading work.
import { insects, request } from "./api.js";
import { element } from "./notices.js";
import { isSelected, Selection } from "./selection.js";
import { toast } from "./shell.js";
import { ELSE, factsOf, nameOf, NOT_AN_INSECT, section, trustItem } from "./teach_parts.js";

const PAUSE = 1000;
const PATIENCE = 120_000; // a naming in a trap that must be matched again
const VIEWS = { "": { given: false }, next: { next: true }, given: { given: true }, all: {} };
const $ = (selector) => document.querySelector(selector);
const [grid, filters] = [$("#grid"), $("#filters")];
const selection = new Selection(grid, showSelection);
const query = () => new URLSearchParams(location.search);
let state = { names: [] };
let [loads, asks, unseenAtLoad, saving, timer] = [0, 0, 0, false, undefined];

/** The address of this page with some values changed. Any change but of the page goes to page 0. */
function address(changes) {
  const values = query();
  for (const [key, value] of Object.entries({ page: "", ...changes })) {
    values.delete(key);
    for (const one of [value].flat()) if (one !== "") values.append(key, one);
  }
  return `?${values}`;
}

async function go(to) {
  history.pushState(null, "", to);
  await loadGrid(0);
  if ($("#views").getBoundingClientRect().top < 0) $("#views").scrollIntoView();
}

function showFault(message) {
  Object.assign($("#fault"), { textContent: message, hidden: !message });
}

/** The focus, if it was in the grid, goes to the insect at `place`. */
async function loadGrid(place = selection.options.indexOf(document.activeElement)) {
  const [own, wanted] = [++loads, query()];
  const view = Object.hasOwn(VIEWS, wanted.get("view")) ? wanted.get("view") : "";
  for (const [key, value] of Object.entries(VIEWS[view])) wanted.set(key, value);
  showControls(view);
  unseenAtLoad = state.unseen;
  grid.ariaBusy = "true";
  try {
    const page = await request("GET", `/api/insects?${wanted}`);
    if (own !== loads) return;
    showFault(state.fault);
    if (page.sections.length || !["page", "group"].some((key) => wanted.has(key))) showGrid(page, view, place);
    else {
      history.replaceState(null, "", address({ group: "" })); // all that was here has been named
      return await loadGrid(0);
    }
  } catch (error) {
    if (own === loads) showFault(error.message);
  }
  if (own === loads) grid.ariaBusy = "false";
}

function showControls(view) {
  const values = query();
  for (const tab of $("#views").children) {
    tab.href = address({ view: tab.dataset.view, like: "", group: "" });
    tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  }
  const fields = [...filters.elements].filter(({ name }) => name);
  for (const field of fields) {
    if (field !== document.activeElement) field.value = values.get(field.name) ?? (field.name === "unit" ? field[0].value : "");
  }
  const used = fields.filter(({ name }) => name !== "unit" && values.has(name)).length;
  Object.assign($("#filtered"), { textContent: `${used} in use`, hidden: !used });
}

function showGrid({ total, more, sections }, view, place) {
  const values = query();
  const hadFocus = document.activeElement.matches("#grid *, #bar *, #earlier, #later");
  const whole = (part) => part.size > part.insects.length && !values.has("group") && address({ group: part.group });
  grid.replaceChildren(...sections.map((part) => section(part, view, whole(part))));
  if (values.has("like") || values.has("group")) {
    const back = element("a", { className: "back", href: address({ like: "", group: "" }) }, "‹ All groups");
    grid.prepend(back);
  }
  const options = selection.options;
  if (hadFocus) (options[Math.max(place, 0)] ?? options.at(-1))?.focus({ preventScroll: true });
  $("#nothing").hidden = sections.length > 0 || state.busy;
  $("#nothing p").textContent =
    view === "next" && total ? "Name a few insects first. Those that would teach the most are then offered here."
    : !$("#filtered").hidden ? "No insect passes these filters."
    : view === "given" ? "The insects that you name are kept here, where you can correct them."
    : "There is nothing left to name.";
  $("#total").textContent = total ? insects(total) : "";
  $("#earlier").hidden = !Number(values.get("page"));
  $("#later").hidden = !more;
  showSelection();
}

function showSelection() {
  const count = selection.selected.length;
  $("#bar").hidden = !count;
  $("#selected").textContent = `${count} selected`;
  for (const button of grid.querySelectorAll(".select")) {
    button.textContent = [...boxOf(button).children].every(isSelected) ? "Select none" : "Select these";
  }
}

const boxOf = (button) => button.closest("section").querySelector("[role=listbox]");

async function loadState() {
  const own = ++asks;
  clearTimeout(timer);
  const before = state;
  try {
    const answer = await request("GET", "/api/teaching");
    if (own !== asks) return;
    state = answer;
    showState(before);
  } catch (error) {
    showFault(error.message);
  }
  if (state.busy && own === asks) timer = setTimeout(refresh, PAUSE);
}

/** While the server works, the grid changes only if that takes nothing from under a finger. */
async function refresh() {
  await loadState();
  const grown = unseenAtLoad > state.unseen && !state.busy;
  if (!selection.options.length || (grown && !selection.selected.length)) loadGrid();
}

function showState(before) {
  const { names, counting, busy, unseen, fault, last_naming: last } = state;
  const taught = names.filter((name) => name.given);
  if (fault) showFault(fault);
  $("#busy").hidden = !busy;
  $("#unseen").hidden = !unseen;
  $("#unseen").textContent = busy
    ? `Taking a picture of each insect: ${unseen} to go. You can start naming meanwhile.`
    : `${insects(unseen)} cannot be shown or named, since the photos' files have been moved or changed.`;
  $("#no-names").hidden = taught.length > 0;
  $("#taught").hidden = !taught.length;
  $("#counting").checked = counting;
  $("#undo").disabled = !last;
  $("#undo span").textContent = last ? `Undo: ${last.insects} × ${last.name === "insect" ? ELSE : last.name ?? NOT_AN_INSECT}` : "Undo";
  if (JSON.stringify([before.names, before.counting]) === JSON.stringify([names, counting])) return;
  $("#trust").replaceChildren(...taught.map((name) => trustItem(name, counting)));
  const offered = (all) => all.map(({ name, given }) => [name, given > 0]).join();
  if (offered(before.names) !== offered(names)) showChoices(names);
}

function showChoices(names) {
  const option = ({ name }) => new Option(name, name);
  const own = names.filter((name) => name.role);
  filters.elements.name.replaceChildren(new Option("Any name", ""), ...names.map(option));
  filters.elements.name.value = query().get("name") ?? "";
  $("#known").replaceChildren(...own.map(option));
  const choice = (key, words, run, className = "") =>
    element("button", { className, onclick: run, ariaKeyShortcuts: key, ariaLabel: words }, element("kbd", { className: "desk" }, key), element("span", {}, words));
  // Those in use come first, and each keeps its key when a name is added.
  const nine = own.filter((name) => name.given || name.others).sort((a, b) => !a.given - !b.given).slice(0, 9);
  $("#choices").replaceChildren(
    ...nine.sort((a, b) => a.taxon - b.taxon).map(({ name }, index) => choice(`${index + 1}`, name, () => give(name), "main")),
    choice("N", nine.length ? "Another name…" : "Name…", askName, nine.length ? "" : "main"),
    choice("0", "Something else", () => give(ELSE)),
    choice("X", "Not an insect", () => give(NOT_AN_INSECT), "danger"),
  );
}

/** One change at a time. If it fails, the selection stays for another try. */
async function change(method, path, body, notice) {
  if (saving) return;
  saving = true;
  const parts = [grid, $("#bar")];
  for (const part of parts) part.ariaBusy = "true";
  try {
    const naming = await request(method, path, body, { timeout: PATIENCE });
    await Promise.all([loadState(), loadGrid()]);
    toast(notice, { action: naming && { label: "Undo", run: () => undo(naming) } });
  } catch (error) {
    toast(error.message, { alarm: true });
    await loadState();
  }
  for (const part of parts) part.ariaBusy = "false";
  saving = false;
}

/** The selected insects; or else, for the keyboard, the one that has the focus. */
function chosen() {
  const options = selection.selected.length ? selection.selected : [document.activeElement];
  return options.map((option) => option.insect).filter(Boolean);
}

function give(name, role) {
  const ids = selection.selected.map((option) => option.insect.id);
  if (ids.length) change("POST", "/api/namings", { insects: ids, name, role }, `${ids.length} × ${name}`);
}

function undo(naming = state.last_naming) {
  if (naming) change("DELETE", `/api/namings/${naming.id}`, undefined, "Taken back");
}

function askName() {
  $("#naming form").reset();
  $("#naming").showModal();
}

function findMore() {
  const ids = chosen().map(({ id }) => id);
  if (ids.length) go(address({ like: ids.slice(0, 100), group: "", name: "", view: query().get("view") === "all" ? "all" : "" }));
}

function lookCloser(insect = chosen().at(-1)) {
  if (!insect) return;
  const picture = $("#close-up img");
  picture.src = insect.picture; // it stays if the photo's file is gone
  element("img", { src: `/api/insects/${insect.id}/picture`, onload: ({ target }) => picture.src === insect.picture && (picture.src = target.src) });
  $("#close-up h2").textContent = nameOf(insect);
  $("#close-up p").textContent = factsOf(insect);
  $("#close-up a").href = `/review/${insect.photo}`;
  $("#close-up").showModal();
}

const clear = () => selection.set(selection.options, false);
const turn = (step) => go(address({ page: Number(query().get("page")) + step || "" }));
$("#undo").onclick = () => undo();
$("#like").onclick = findMore;
$("#closer").onclick = () => lookCloser();
$("#clear").onclick = clear;
$("#earlier").onclick = () => turn(-1);
$("#later").onclick = () => turn(1);
$("#counting").onchange = ({ target: { checked } }) =>
  change("PATCH", "/api/teaching", { counting: checked }, checked ? "Suggested names are counted" : "Only your own names are counted");
$("#naming form").onsubmit = ({ target: { elements } }) => give(elements.name.value.trim(), elements.role.value);
filters.onsubmit = (event) => event.preventDefault();
filters.onreset = () => setTimeout(() => filters.onchange());
filters.onchange = () => {
  const values = Object.fromEntries(new FormData(filters));
  if (filters.checkValidity()) go(address({ ...values, unit: values.shortest || values.longest ? values.unit : "", group: "" }));
};

document.addEventListener("click", (event) => {
  const { target, ctrlKey, metaKey, shiftKey } = event;
  if (target.matches("#grid .select")) selection.toggleAll(boxOf(target));
  const link = target.closest("main a[href^='?']");
  if (!link || ctrlKey || metaKey || shiftKey) return;
  event.preventDefault();
  go(link.href);
});

document.addEventListener("keydown", (event) => {
  const { target, ctrlKey, metaKey, altKey, repeat } = event;
  if (target.closest("input, select, dialog") || altKey || repeat) return;
  const key = { Delete: "X" }[event.key] ?? event.key.toUpperCase();
  const choice = [...$("#choices").children].find((button) => button.ariaKeyShortcuts === key);
  if (ctrlKey || metaKey) {
    if (key !== "Z" || event.shiftKey) return;
    undo();
  } else if (choice && chosen().length) {
    if (!selection.selected.length) selection.set([target], true);
    choice.click();
  } else if (key === "ENTER" && target.insect) lookCloser(target.insect);
  else if (key === "L") findMore();
  else if (key === "ESCAPE") clear();
  else if (key === "?") $("#help").showModal();
  else return;
  event.preventDefault();
});

addEventListener("popstate", () => loadGrid(0));
$("#names").open = matchMedia("(min-width: 72.01rem)").matches;
loadState().then(() => loadGrid());
