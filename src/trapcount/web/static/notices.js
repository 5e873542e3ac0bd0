// Building elements, and asking before something is lost.

/** An element with these properties and children. Text stays text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

/** One of the pictures in icons.svg. */
export function icon(name) {
  const holder = element("span", { innerHTML: `<svg class="icon" aria-hidden="true"><use/></svg>` });
  holder.querySelector("use").setAttribute("href", `/static/icons.svg#${name}`);
  return holder.firstChild;
}

/** A state in words, with a picture and a colour: good, info, warn or alarm. */
export function badge(words, kind = "", picture) {
  return element("span", { className: `badge ${kind}` }, picture && icon(picture), words);
}

const drawn = new WeakMap();

/**
 * Make `list`'s children show `items`, each of which has a `key`. Only those that have changed are
 * drawn again, so that a tap or the keyboard's focus on another is not lost.
 */
export function showAll(list, items, draw) {
  const before = drawn.get(list) ?? new Map();
  const now = new Map();
  for (const item of items) {
    const state = JSON.stringify(item);
    const old = before.get(item.key);
    now.set(item.key, old?.state === state ? old : { state, node: draw(item) });
  }
  for (const [key, old] of before) if (now.get(key) !== old) old.node.remove();
  [...now.values()].forEach(({ node }, place) => {
    if (list.children[place] !== node) list.insertBefore(node, list.children[place] ?? null);
  });
  drawn.set(list, now);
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
