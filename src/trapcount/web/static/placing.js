// Placing a site's traps on its plan: by dragging, by two taps, or with the arrow keys.
import { request } from "./api.js";
import { toast } from "./shell.js";

const STEPS = [32, 20]; // across and down: the grid's lines and the middles between them
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_DRAG = 5;
const [card, plan, tray, snap, off] = [".placing", ".plan", ".tray", "#snap", "#off"].map((s) => document.querySelector(s));
const unsaved = new Map();
let chosen, drag, saving;

const spotOf = (pin) => (plan.contains(pin) ? ["--x", "--y"].map((name) => Number(pin.style.getPropertyValue(name))) : null);

function spotUnder({ clientX, clientY }) {
  const { left, top, width, height } = plan.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}

/** With no spot, the pin leaves the plan. */
function put(pin, spot) {
  const home = spot ? plan : tray;
  if (pin.parentElement !== home) {
    home.append(pin);
    pin.focus({ preventScroll: true });
  }
  spot?.forEach((share, axis) => {
    const snapped = snap.checked ? Math.round(share * STEPS[axis]) / STEPS[axis] : share;
    pin.style.setProperty(["--x", "--y"][axis], Math.min(1, Math.max(0, snapped)).toFixed(4));
  });
  choose(pin);
}

function choose(pin) {
  chosen?.removeAttribute("aria-current");
  chosen = pin;
  pin?.setAttribute("aria-current", "true");
  off.disabled = !plan.contains(pin ?? null);
}

/** One request at a time, so that the last move is the one that stays. */
async function save(pin) {
  if (pin) unsaved.set(pin.dataset.trap, spotOf(pin));
  if (saving || !unsaved.size) return;
  const sent = [...unsaved];
  saving = true;
  try {
    await request("PUT", "/api/plan/spots", { site: card.dataset.site, spots: Object.fromEntries(sent) });
    for (const [trap, spot] of sent) if (unsaved.get(trap) === spot) unsaved.delete(trap);
    saving = false;
    if (unsaved.size) save();
    else toast("Saved");
  } catch (error) {
    saving = false;
    toast(`Not saved. ${error.message}`, { alarm: true, action: { label: "Try again", run: save } });
  }
}

function move(pin, spot) {
  put(pin, spot);
  save(pin);
}

card.addEventListener("pointerdown", (event) => {
  const pin = event.target.closest(".pin");
  drag = pin && event.button === 0 ? { pin, start: event, from: spotOf(pin) } : null;
});
addEventListener("pointermove", (event) => {
  if (drag?.start.pointerId !== event.pointerId) return;
  drag.moved ||= Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) > LEAST_DRAG;
  if (drag.moved) put(drag.pin, spotUnder(event));
});
addEventListener("pointerup", () => {
  if (drag?.moved) {
    save(drag.pin);
    setTimeout(choose); // after the click that ends a drag, so that a stray tap moves nothing
  }
  drag = null;
});
addEventListener("pointercancel", () => {
  if (drag?.moved) put(drag.pin, drag.from);
  drag = null;
});

card.addEventListener("click", (event) => {
  const pin = event.target.closest(".pin");
  if (pin) choose(pin === chosen ? null : pin);
  else if (event.target === off) move(chosen, null);
  else if (chosen && plan.contains(event.target)) {
    move(chosen, spotUnder(event));
    choose(null);
  }
});
card.addEventListener("keydown", (event) => {
  const pin = event.target.closest(".pin");
  const arrow = ARROWS[event.key];
  if (!pin || !(arrow || event.key === "Delete")) return;
  event.preventDefault();
  move(pin, arrow && (spotOf(pin)?.map((share, axis) => share + arrow[axis] / STEPS[axis]) ?? [0.5, 0.5]) || null);
});

document.querySelector("#drawing").addEventListener("change", ({ target }) => target.files.length && target.form.requestSubmit());
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
