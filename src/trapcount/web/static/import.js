// Importing a sheet: every change of the form is tried without storing, and shown.
import { plural, request } from "./api.js";
import { formData, leave, showFault, valuesOf } from "./forms.js";
import { element } from "./notices.js";

const WORDS = { on_card: "all on the card", tmin: "lowest temperature", tmax: "highest temperature", temp: "temperature", start: "date put out", threshold: "action level", insects: "count", place: "in the file" };
const KINDS = {
  counts: ["count", "/checks/counts"],
  traps: ["trap", "/settings"],
  measurements: ["day", "/import"],
};
const form = document.querySelector("#import");
const { file, sheet, go } = form.elements;
const kind = document.querySelector("#kind");
const part = (name) => form.querySelector(`[data-part="${name}"]`);
const worded = (name) => WORDS[name] ?? name.replaceAll("_", " ");
let roles = new Map();
let trying;

async function send(dryRun, signal) {
  const [{ name, size }, largest] = [file.files[0], Number(form.dataset.largest)];
  if (size > largest) throw new Error(`${name} is larger than the limit of ${largest / 1e6} MB.`);
  const fields = { ...valuesOf(form), columns: JSON.stringify(Object.fromEntries(roles)), dry_run: dryRun };
  return request("POST", `/api/imports/${kind.value}`, formData(fields), { signal, timeout: 300_000 });
}

function showColumns(columns) {
  const focused = document.activeElement.dataset.header;
  const choices = [...JSON.parse(kind.selectedOptions[0].dataset.roles).map((role) => [worded(role), role]), ["leave it out", "ignore"]];
  const labels = [...new Map(columns.map(({ header, use }) => [header, use]))].map(([header, use]) => {
    const own = roles.has(header) || use === undefined ? "work it out" : use ? `read as ${worded(use)}` : "not read";
    const select = element("select", {}, ...[[own, ""], ...choices].map((choice) => new Option(...choice)));
    select.value = roles.get(header) ?? "";
    select.dataset.header = header;
    return element("label", {}, header, select);
  });
  part("columns").replaceChildren(...labels);
  labels.find(({ control }) => control.dataset.header === focused)?.control.focus();
}

function showRecords({ records, preview, notes, columns }) {
  const filled = (name) => preview.some((row) => row[name] != null && row[name] !== false);
  const names = [...new Set(preview.flatMap(Object.keys))].filter(filled);
  const text = (value) => (value === true ? "yes" : value === false ? "no" : String(value ?? ""));
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, text(cell))));
  const total = plural(records, KINDS[kind.value][0]);
  part("total").textContent = records > preview.length ? `The first ${preview.length} of ${total}` : total;
  const uses = new Set(columns.map(({ header, use }) => `“${header}”: ${worded(use) || "not read"}`));
  part("uses").textContent = [...uses].join(" · ");
  part("notes").replaceChildren(...notes.map((note) => element("p", { className: "note info" }, note)));
  form.querySelector("thead").replaceChildren(row("th", names.map(worded)));
  form.querySelector("tbody").replaceChildren(...preview.map((one) => row("td", names.map((name) => one[name]))));
  Object.assign(go, { textContent: `Import ${total}`, disabled: !records });
}

async function tryOut() {
  trying?.abort();
  Object.assign(go, { textContent: file.files.length ? "Reading…" : "Import", disabled: true });
  for (const own of form.querySelectorAll("[data-kinds]")) {
    own.hidden = own.control.disabled = !own.dataset.kinds.includes(kind.value);
  }
  if (!file.files.length) return (part("preview").hidden = part("reading").hidden = true);
  const answer = await send(true, (trying = new AbortController()).signal).catch((error) => error);
  if (answer.name === "AbortError") return;
  const failed = answer instanceof Error;
  showFault(form);
  Object.assign(part("fault"), { textContent: answer.message ?? "", hidden: !failed });
  if (sheet.options.length < 2) sheet.append(...(answer.sheets ?? []).map((name) => new Option(name)));
  sheet.closest("label").hidden = sheet.options.length < 3;
  showColumns(answer.columns ?? [...(answer.headers ?? []), ...roles.keys()].map((header) => ({ header })));
  part("reading").hidden = false;
  part("reading").open ||= failed;
  part("preview").hidden = failed;
  if (failed) go.textContent = "Import";
  else showRecords(answer);
}

form.addEventListener("change", ({ target }) => {
  const { header } = target.dataset;
  if (header && target.value) roles.set(header, target.value);
  else if (header) roles.delete(header);
  if ([file, kind, sheet].includes(target)) roles = new Map();
  if (target === file) sheet.length = 1;
  tryOut();
});
form.addEventListener("keydown", (event) => {
  // Enter in a field shows the change. Only the button stores it.
  if (event.key !== "Enter" || !event.target.matches("input:not([type=file])")) return;
  event.preventDefault();
  tryOut();
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  go.disabled = true;
  try {
    const [thing, address] = KINDS[kind.value];
    leave(`${plural((await send(false)).records, thing)} imported`, address);
  } catch (error) {
    showFault(form, error);
    go.disabled = false;
  }
});
tryOut();
