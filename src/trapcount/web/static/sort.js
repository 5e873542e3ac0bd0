// Sorting a dump: the server proposes a trap for each photo, and again after each correction.
import { plural, request } from "./api.js";
import { leave, showFault } from "./forms.js";
import { badge, confirmed, element } from "./notices.js";

const WHY = {
  label: ["By its label", "good", "label"],
  "label-before": ["After a label", "good", "label"],
  retake: ["A retake", "good", "check"],
  order: ["Next in order", "warn", "round"],
  chosen: ["Your choice", "info", "edit"],
  "label-only": ["Only a label", "", "label"],
  "no-trap": ["No trap in it", "alarm", "warning"],
  none: ["No trap is left", "alarm", "question"],
};
const form = document.querySelector("#sort");
const { site, per_trap: perTrap, replaced, go } = form.elements;
const summary = document.querySelector("#summary");
const rows = new Map([...form.querySelectorAll("[data-photo]")].map((row) => [row.dataset.photo, row]));
const field = (id, name) => rows.get(id).querySelector(`[name=${name}]`);
const clues = new Map();
const ownSides = new Set();
let asked = 0;

const placeOf = (id) => Number(field(id, "place").value) || field(id, "place").value;
const placed = () => [...rows.keys()].map((id) => ({ id, place: placeOf(id), side: field(id, "side").value || null }));
const onTraps = () => placed().filter(({ place }) => Number.isInteger(place));
const unwanted = () => placed().filter(({ place }) => place === "remove");

/** A trap that was skipped, or a photo too many, shifts all that follow: say what would show it. */
function doubts(proposal) {
  const used = new Set(onTraps().map(({ place }) => place));
  const walk = [...document.querySelectorAll("#places optgroup")].find(({ dataset }) => dataset.site === site.value);
  const missed = [...(walk?.children ?? [])].filter(({ value }) => !used.has(Number(value))).map(({ text }) => text);
  const over = proposal.filter(({ why }) => why === "none").length;
  if (!proposal.some(({ why }) => why === "order") || !(missed.length || over)) return "";
  const names = `${missed.slice(0, 8).join(", ")}${missed.length > 8 ? ` and ${missed.length - 8} more` : ""}`;
  const sign = over ? `${plural(over, "photo")} left over.` : `No photo for ${names}.`;
  return `${sign} If a trap was skipped or taken twice, correct the first wrong photo, and the rest follow.`;
}

function show({ per_trap: each, photos }) {
  perTrap.options[0].text = perTrap.value ? "Work it out" : `Work it out (${each})`;
  for (const { id, place, side, why } of photos) {
    field(id, "place").value = place;
    if (!ownSides.has(id)) field(id, "side").value = side ?? "";
    field(id, "side").hidden = !Number.isInteger(place);
    rows.get(id).querySelector(".why").replaceChildren(badge(...WHY[why]));
  }
  const traps = new Set(onTraps().map(({ place }) => place)).size;
  const later = rows.size - onTraps().length - unwanted().length;
  const parts = [`${plural(onTraps().length, "photo")} on ${plural(traps, "trap")}`];
  parts.push(unwanted().length && `${unwanted().length} to remove`, later && `${later} left for later`);
  summary.textContent = parts.filter(Boolean).join(", ");
  Object.assign(document.querySelector("#doubts"), { textContent: doubts(photos), hidden: !doubts(photos) });
  go.disabled = later === rows.size;
}

async function propose() {
  const turn = ++asked;
  go.disabled = true;
  const dump = { site: site.value, per_trap: Number(perTrap.value) || null, photos: [...clues.values()] };
  const proposal = await request("POST", "/api/unsorted/proposal", dump);
  if (turn === asked) show(proposal);
}

async function readClues() {
  let before;
  for (const id of rows.keys()) {
    summary.textContent = `Looking for labels: photo ${clues.size + 1} of ${rows.size}`;
    const address = `/api/unsorted/${id}/clues${before ? `?before=${before}` : ""}`;
    if (!clues.has(id)) clues.set(id, await request("GET", address, undefined, { timeout: 60_000 }));
    before = id;
  }
  const labelled = [...clues.values()].find(({ label }) => label);
  if (labelled) site.value = document.querySelector(`#places [value="${labelled.label}"]`).parentNode.dataset.site;
  form.querySelector("fieldset").disabled = false;
  await propose();
}

async function store() {
  const removal = `${plural(unwanted().length, "photo")} will be removed, and the rest put on their traps.`;
  const chosen = unwanted().some(({ id }) => clues.get(id).chosen);
  if (chosen && !(await confirmed(removal, "Go on"))) return;
  await request("POST", "/api/unsorted", { photos: placed(), replaced: replaced.checked }, { timeout: 120_000 });
  leave(`${plural(onTraps().length, "photo")} sorted`);
}

async function tried(work) {
  showFault(form);
  try {
    await work();
  } catch (error) {
    showFault(form, error);
    form.querySelector(".fault").append(" ", element("button", { type: "button", onclick: () => tried(work) }, "Try again"));
  }
}

for (const id of rows.keys()) field(id, "place").append(...document.querySelector("#places").cloneNode(true).children);
form.addEventListener("change", ({ target }) => {
  const id = target.closest("[data-photo]")?.dataset.photo;
  if (target.name === "side") return ownSides.add(id);
  if (id) clues.get(id).chosen = placeOf(id);
  if (target !== replaced) tried(propose);
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  go.disabled = true;
  await tried(store);
  go.disabled = false;
});
tried(readClues);
