// Selecting among the options of several list boxes: by tap, by drag, and by keyboard.
const OPTION = "[role=option]";
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

export const isSelected = (option) => option.getAttribute("aria-selected") === "true";

export class Selection {
  #root;
  #changed;
  #anchor;
  #drag;

  /** `changed` is called after each change. */
  constructor(root, changed) {
    this.#root = root;
    this.#changed = changed;
    root.addEventListener("pointerdown", (event) => this.#press(event));
    addEventListener("pointermove", (event) => this.#move(event));
    addEventListener("pointerup", () => this.#release());
    addEventListener("pointercancel", () => (this.#drag = null));
    root.addEventListener("click", (event) => this.#click(event));
    root.addEventListener("keydown", (event) => this.#key(event));
    root.addEventListener("focusin", ({ target }) => {
      // Tab stops once in each box, where the focus last was.
      if (target.matches(OPTION)) for (const one of target.parentNode.children) one.tabIndex = one === target ? 0 : -1;
    });
  }

  get options() {
    return [...this.#root.querySelectorAll(OPTION)];
  }

  get selected() {
    return this.options.filter(isSelected);
  }

  set(options, selected) {
    for (const option of options) option.setAttribute("aria-selected", selected);
    this.#changed();
  }

  /** Select all of a list box; or none, if all are selected. */
  toggleAll(box) {
    const options = [...box.children];
    this.set(options, !options.every(isSelected));
  }

  #between(one, other) {
    const options = this.options;
    const ends = [options.indexOf(one), options.indexOf(other)].filter((index) => index >= 0);
    return options.slice(Math.min(...ends), Math.max(...ends) + 1);
  }

  #press({ target, button, isPrimary }) {
    const start = !button && isPrimary && target.closest(OPTION);
    this.#drag = start && { start, before: new Set(this.selected), moved: false };
  }

  #move({ clientX, clientY }) {
    const drag = this.#drag;
    const end = drag && !drag.over && document.elementFromPoint(clientX, clientY)?.closest(OPTION);
    if (!end || (end === drag.start && !drag.moved)) return;
    drag.moved = true;
    const swept = new Set(this.#between(drag.start, end));
    for (const option of this.options) {
      option.setAttribute("aria-selected", swept.has(option) ? !drag.before.has(drag.start) : drag.before.has(option));
    }
    this.#changed();
  }

  #release() {
    if (this.#drag) this.#drag.over = true;
  }

  #click({ target, shiftKey }) {
    const option = target.closest(OPTION);
    const dragged = this.#drag?.moved;
    this.#drag = null;
    if (!option || dragged) return;
    if (shiftKey) this.set(this.#between(this.#anchor, option), true);
    else this.set([option], !isSelected(option));
    this.#anchor = option;
  }

  #key(event) {
    const { target, key, shiftKey, altKey } = event;
    if (!target.matches(OPTION) || altKey) return;
    if (key === " ") this.set([(this.#anchor = target)], !isSelected(target));
    else if (key.toLowerCase() === "a") this.toggleAll(target.parentNode);
    else if (key in STEPS) {
      const next = this.#beside(target, key) ?? target;
      next.focus();
      next.scrollIntoView({ block: "nearest" });
      if (shiftKey) this.set(this.#between(target, next), true);
    } else return;
    event.preventDefault();
  }

  #beside(option, key) {
    const options = STEPS[key] > 0 ? this.options : this.options.reverse();
    const later = options.slice(options.indexOf(option) + 1);
    if (key === "ArrowLeft" || key === "ArrowRight") return later[0];
    const place = (one) => one.getBoundingClientRect();
    const { top, left } = place(option);
    const first = later.find((one) => place(one).top !== top);
    const row = later.filter((one) => first && place(one).top === place(first).top);
    return row.sort((a, b) => Math.abs(place(a).left - left) - Math.abs(place(b).left - left))[0];
  }
}
