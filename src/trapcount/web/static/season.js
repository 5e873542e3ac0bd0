// The first page and a site's: searching and sorting the traps, and stepping the plan through the weeks.
import { plural } from "./api.js";

const FIRST_ROWS = 25;
const one = (selector) => document.querySelector(selector);
const names = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function listTraps(body) {
  const rows = [...body.rows];
  const texts = new Map(rows.map((row) => [row, plain(`${row.cells[0].textContent} ${row.cells[2].textContent}`)]));
  const filters = [...document.querySelectorAll("#search, #site, #state, #order")];
  let most = FIRST_ROWS;

  function show() {
    const { search, site, state, order } = Object.fromEntries(filters.map(({ id, value }) => [id, value]));
    const words = plain(search).split(/\s+/);
    const size = (row) => Number(row.dataset[order] ?? -Number.MAX_VALUE);
    const compare = (a, b) => (order === "name" ? names.compare(a.dataset.name, b.dataset.name) : size(b) - size(a));
    const found = rows.filter(
      (row) =>
        (!site || row.dataset.site === site) &&
        row.dataset.states.includes(state) &&
        words.every((word) => texts.get(row).includes(word)),
    );
    if (order) found.sort(compare);
    body.replaceChildren(...found.slice(0, most));
    one("#found").textContent = found.length === rows.length ? "" : `${found.length} of ${plural(rows.length, "trap")}`;
    Object.assign(one("#rest"), { hidden: found.length <= most, textContent: `Show all ${found.length}` });
  }

  // The choices live in the address, so that they outlast Back and a change of pest.
  function remember() {
    const address = new URL(location);
    for (const { id, value } of filters) {
      if (value) address.searchParams.set(id, value);
      else address.searchParams.delete(id);
    }
    history.replaceState(null, "", address);
    show();
  }

  for (const filter of filters) {
    filter.value = new URLSearchParams(location.search).get(filter.id) ?? "";
    filter.addEventListener("input", remember);
  }
  for (const tile of document.querySelectorAll("a[data-state]")) {
    tile.addEventListener("click", () => {
      for (const filter of filters) filter.value = filter.id === "state" ? tile.dataset.state : "";
      remember();
    });
  }
  one("#rest").addEventListener("click", () => {
    const next = most;
    most = Infinity;
    show();
    body.rows[next].querySelector("a").focus();
  });
  one("#pest")?.addEventListener("change", ({ target }) => {
    const address = new URL(location);
    address.searchParams.set("pest", target.value);
    location.replace(Object.assign(address, { hash: "pest" }));
  });
  show();
}

function stepWeeks(slider, { weeks, pins }) {
  function show() {
    const week = slider.valueAsNumber;
    one(".slider output b").textContent = weeks[week];
    slider.setAttribute("aria-valuetext", weeks[week]);
    for (const pin of document.querySelectorAll(".pin")) {
      const [number, style, words] = pins[pin.dataset.trap][week];
      pin.className = `pin ${style}`;
      pin.querySelector("b").textContent = number;
      pin.title = `${pin.dataset.name}: ${words}`;
      pin.setAttribute("aria-label", pin.title);
    }
  }
  slider.addEventListener("input", show);
  for (const button of document.querySelectorAll(".slider button")) {
    button.addEventListener("click", () => (slider.stepUp(Number(button.dataset.step)), show()));
  }
  show();
}

if (one(".traps")) listTraps(one(".traps tbody"));
if (one("#week")) stepWeeks(one("#week"), JSON.parse(one("#weeks").textContent));
const chosen = one(".classes [aria-current]");
chosen?.parentElement.scrollTo(chosen.offsetLeft - (innerWidth - chosen.offsetWidth) / 2, 0);
