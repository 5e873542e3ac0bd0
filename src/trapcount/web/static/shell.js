// What every page has: toasts, and buttons that open and close dialogs.
const KEPT = "toast";

/** Say that something happened. `action` is `{label, run}`, such as an undo. */
export function toast(text, { alarm = false, action } = {}) {
  const note = Object.assign(document.createElement("p"), { className: "toast", textContent: text });
  note.classList.toggle("alarm", alarm);
  if (action) {
    const button = Object.assign(document.createElement("button"), { textContent: action.label });
    button.addEventListener("click", () => (note.remove(), action.run()));
    note.append(button);
  }
  document.querySelector("#toasts").replaceChildren(note);
  setTimeout(() => note.remove(), alarm || action ? 10_000 : 4000);
}

/** The same, but on the page that is loaded next. */
export function toastNext(text) {
  sessionStorage.setItem(KEPT, text);
}

if (sessionStorage.getItem(KEPT)) toast(sessionStorage.getItem(KEPT));
sessionStorage.removeItem(KEPT);

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});
