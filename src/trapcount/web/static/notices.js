// Building elements, and asking before something is lost.

/** An element with these properties and children. Text stays text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

/** Whether the user agrees. `action` is the word on the button that goes on. */
export function confirmed(question, action) {
  const dialog = element("dialog");
  const buttons = [
    element("button", { value: "", autofocus: true }, "Cancel"),
    element("button", { value: "yes", className: "main danger" }, action),
  ];
  dialog.setAttribute("aria-label", question);
  dialog.append(element("p", {}, question), element("form", { method: "dialog", className: "actions end" }, ...buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue === "yes");
      dialog.remove();
    };
  });
}
