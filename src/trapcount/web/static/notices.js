// What every page can tell or ask: a passing notice, and a question before something is lost.
const CARRIED = "trapcount-notice";
const SHOWN_MS = 5000;

/** An element with these properties and children. Text stays text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

document.head.append(element("link", { rel: "stylesheet", href: "/static/notices.css" }));
const notice = element("p", { id: "toast" });
notice.setAttribute("role", "status");
document.body.append(notice);
let timer;

/** Show a short notice, such as "Saved". With `failed`, it is marked as a failure. */
export function toast(text, { failed = false } = {}) {
  notice.textContent = text;
  notice.className = failed ? "failed" : "";
  clearTimeout(timer);
  timer = setTimeout(() => notice.replaceChildren(), SHOWN_MS * (failed ? 2 : 1));
}

/** Load this page again, or another, and show the notice there. */
export function toastAfterLoading(text, address) {
  sessionStorage.setItem(CARRIED, text);
  if (address) location.assign(address);
  else location.reload();
}

/** Whether the user agrees. `action` is the word on the button that goes on. */
export function confirmed(question, action) {
  const dialog = element("dialog", { className: "question" });
  const buttons = [
    element("button", { value: "", autofocus: true }, "Cancel"),
    element("button", { value: "yes", className: "danger" }, action),
  ];
  dialog.setAttribute("aria-label", question);
  dialog.append(element("p", {}, question), element("form", { method: "dialog" }, ...buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue === "yes");
      dialog.remove();
    };
  });
}

if (sessionStorage.getItem(CARRIED)) toast(sessionStorage.getItem(CARRIED));
sessionStorage.removeItem(CARRIED);
