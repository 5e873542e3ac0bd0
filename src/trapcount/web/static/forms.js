// Sends each form that has data-api: once however often it is tapped, and with a sign of the outcome.
//
//   data-api      the address; data-method is POST unless given
//   data-saved    the notice afterwards; "Saved" unless given
//   data-then     "stay", or the address to go to; otherwise the page is loaded again
//   data-confirm  a question to ask first
//   data-patience the seconds to wait for an answer that may be slow
//
// The form gets a "saved" event with the server's answer as its detail. A button that opens a
// dialog may give its form an address in data-api and values in data-fill; only changes are sent.
import { clockTime, request } from "./api.js";
import { confirmed, element } from "./notices.js";
import { toast, toastNext } from "./shell.js";

const firstTried = new WeakMap();
const filled = new WeakMap();

/**
 * An empty number is null, a checkbox true or false, and fields with data-list gather in a list.
 * A field with data-json holds JSON, and one with data-spread holds several fields as JSON.
 * One with data-optional is left out while it is empty.
 */
export function valuesOf(form, submitter) {
  const values = {};
  for (const field of form.elements) {
    const { name, type, value, checked, dataset } = field;
    const skipped = !name || field.matches(":disabled") || (type === "submit" && field !== submitter);
    if (skipped || (type === "radio" && !checked) || ("optional" in dataset && !value)) continue;
    if ("list" in dataset) (values[name] ??= []).push(...(type !== "checkbox" || checked ? [value] : []));
    else if ("spread" in dataset) Object.assign(values, JSON.parse(value || "{}"));
    else if ("json" in dataset) values[name] = JSON.parse(value);
    else if (type === "checkbox") values[name] = checked;
    else if (type === "number") values[name] = value === "" ? null : Number(value);
    else values[name] = type === "file" ? field.files[0] : value;
  }
  return values;
}

/** Show an error in its form, and go to the field that it is about. With none, clear it. */
export function showFault(form, error) {
  form.querySelector(".fault")?.remove();
  for (const field of form.elements) field.removeAttribute("aria-invalid");
  if (!error) return;
  const fault = element("p", { className: "note alarm fault" }, error.message);
  fault.setAttribute("role", "alert");
  const actions = form.querySelector(":scope > .actions");
  if (actions) actions.before(fault);
  else form.append(fault);
  fault.scrollIntoView({ block: "nearest" });
  const field = [...form.elements].find(({ name }) => name && name === error.field);
  field?.setAttribute("aria-invalid", "true");
  field?.focus();
}

/** These values for a request that carries files. */
export function formData(values) {
  const parts = new FormData();
  for (const [name, value] of Object.entries(values)) if (value != null) parts.set(name, value);
  return parts;
}

function bodyOf(form, submitter) {
  const values = valuesOf(form, submitter);
  for (const [name, value] of Object.entries(filled.get(form) ?? {})) {
    if (values[name] === value) delete values[name];
  }
  if (values.time === "") {
    // "Now" is the first try's, so that an entry whose answer was lost is not stored again.
    if (!firstTried.has(form)) firstTried.set(form, clockTime());
    values.time = firstTried.get(form);
  }
  return form.querySelector("[type=file]") ? formData(values) : values;
}

/** Load this page again, or another, and show the notice there. */
export function leave(notice, address) {
  toastNext(notice);
  if (address) location.assign(address);
  else location.reload();
}

async function send(form, submitter) {
  const { api, method = "POST", saved = "Saved", then, confirm, patience } = form.dataset;
  form.setAttribute("aria-busy", true);
  showFault(form);
  try {
    if (!confirm || (await confirmed(confirm, submitter?.textContent.trim() || "Go on"))) {
      const detail = await request(method, api, bodyOf(form, submitter), { timeout: patience && 1000 * patience });
      firstTried.delete(form);
      form.dispatchEvent(new CustomEvent("saved", { detail, bubbles: true }));
      if (then !== "stay") return leave(saved, then); // busy until the page is gone
      toast(saved);
    }
  } catch (error) {
    if (error.status === 422) firstTried.delete(form); // refused, so the next try is a first one
    showFault(form, error);
  }
  form.setAttribute("aria-busy", false);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.getAttribute("aria-busy") !== "true") send(form, event.submitter);
});

document.addEventListener("click", ({ target }) => {
  const { opens, api, fill } = target.closest("[data-fill]")?.dataset ?? {};
  if (!fill) return;
  const form = document.getElementById(opens).querySelector("form");
  for (const [name, value] of Object.entries(JSON.parse(fill))) {
    const field = form.elements.namedItem(name);
    if (field) field[field.type === "checkbox" ? "checked" : "value"] = value ?? "";
  }
  form.dataset.api = api;
  filled.set(form, valuesOf(form));
  showFault(form);
});

if (location.hash === "#add") {
  history.replaceState(null, "", location.pathname + location.search);
  document.querySelector("dialog#add")?.showModal();
}

// A page that the Back button brings from memory may show what has been changed since.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && document.querySelector("form[aria-busy=true]")) location.reload();
});
