// A site's list of traps: their walking order, saved with each move, and ticking several.
import { request } from "./api.js";
import { toast } from "./shell.js";

const list = document.querySelector("#walk");
const ticks = () => [...list.querySelectorAll("[name=ids]")];
let saving = Promise.resolve();

function move(row, place) {
  const others = [...list.children].filter((other) => other !== row);
  const focused = document.activeElement;
  list.insertBefore(row, others[Math.max(place, 0)] ?? null);
  focused.focus();
  [...list.children].forEach((one, number) => (one.querySelector("[type=number]").value = number + 1));
  const order = { site: list.dataset.site, traps: ticks().map(({ value }) => Number(value)) };
  saving = saving
    .then(() => request("PUT", "/api/round/order", order))
    .then(() => toast("Order saved"))
    .catch((error) => toast(`The order is not saved. ${error.message}`, { alarm: true }));
}

function showTicks() {
  document.querySelector("[data-opens=several]").disabled = !ticks().some(({ checked }) => checked);
}

list.addEventListener("click", ({ target }) => {
  const row = target.closest("li");
  const step = Number(target.closest("[data-step]")?.dataset.step);
  if (step) move(row, [...list.children].indexOf(row) + step);
});
list.addEventListener("change", ({ target }) => {
  const row = target.closest("li");
  const place = target.value ? Math.round(target.value) - 1 : [...list.children].indexOf(row);
  if (target.type === "number") setTimeout(move, 0, row, place); // once the focus has settled
  else showTicks();
});
document.querySelector("#all").addEventListener("change", ({ target }) => {
  for (const tick of ticks()) tick.checked = target.checked;
  showTicks();
});
showTicks();
