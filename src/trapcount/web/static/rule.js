// The form for a rule: it shows the fields of the chosen kind, and gathers the action levels.
const form = document.querySelector("#rule");
const { site, bands, period } = form.elements;
const levels = document.querySelector("#levels");
const kind = document.querySelector("#kind");

function show() {
  for (const part of form.querySelectorAll("[data-when]")) {
    part.hidden = part.disabled = ![kind.value, kind.value === "level" && period.value === "{}" && "days"].includes(part.dataset.when);
  }
  for (const trap of form.querySelectorAll("[data-site]")) {
    trap.hidden = trap.control.disabled = Boolean(site.value) && trap.dataset.site !== site.value;
    trap.control.value = site.value ? trap.dataset.name : trap.dataset.label;
  }
  const all = [...levels.children].map((row) => {
    const [level, advice] = row.querySelectorAll("input");
    row.querySelector("button").hidden = levels.children.length < 2;
    return { at_least: Number(level.value), advice: advice.value };
  });
  bands.value = JSON.stringify(all.length > 1 ? { bands: all } : all[0]);
}

document.querySelector("#another").addEventListener("click", () => {
  const row = levels.appendChild(levels.firstElementChild.cloneNode(true));
  for (const input of row.querySelectorAll("input")) input.value = "";
  row.querySelector("input").focus();
  show();
});
levels.addEventListener("click", ({ target }) => {
  target.closest("button")?.closest(".row").remove();
  show();
});
form.addEventListener("input", show);
show();
