// A photo's boxes while they are edited. Boxes and lists are never changed, only replaced.
// A box keeps its `key` through every edit.
import { merged } from "./merge.js";

export const UNNAMED = "insect";
const LEAST_SIDE = 3;
let keys = 0;

export class Boxes {
  #past = [];
  #future = [];

  constructor(photo) {
    this.width = photo.width;
    this.height = photo.height;
    this.revision = photo.revision;
    this.saved = this.list = photo.detections.map((box) => ({ ...box, key: keys++ }));
    this.chosen = null;
  }

  get changed() { return this.list !== this.saved; }
  get canUndo() { return this.#past.length > 0; }
  get canRedo() { return this.#future.length > 0; }
  get clashes() { return this.list.filter((box) => box.clash); }

  /** What follows, until the next call, is one step to undo. */
  begin() {
    this.#past.push(this.list);
    this.#future = [];
  }

  /** Drop the step that was begun. */
  abandon() { this.#step(this.#past, []); }
  undo() { this.#step(this.#past, this.#future); }
  redo() { this.#step(this.#future, this.#past); }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.list);
    this.list = from.pop();
    this.chosen = this.list.find((box) => box.key === this.chosen?.key) ?? null;
  }

  /** Add a box of the usual size around a point. */
  add([x, y], name) {
    const sides = this.list.map(({ bbox }) => Math.sqrt(bbox[2] * bbox[3])).sort((a, b) => a - b);
    const side = sides[sides.length >> 1] ?? Math.max(this.width, this.height) / 60;
    const bbox = this.#inside([x - side / 2, y - side / 2, side, side]);
    this.begin();
    this.chosen = { key: keys++, bbox, class: name, named: true, score: 1, new: null };
    this.list = [...this.list, this.chosen];
  }

  remove() {
    if (!this.chosen) return;
    this.begin();
    this.#replace(null);
  }

  alter(change) {
    const altered = { ...this.chosen, ...change, score: 1 };
    altered.bbox = this.#inside(altered.bbox);
    if (altered.clash) altered.clash = { ...altered.clash, mine: { ...altered, clash: null } };
    this.#replace(altered);
  }

  /** End the chosen box's clash in favour of "mine" or "theirs". */
  keep(whose) {
    if (!this.chosen?.clash) return;
    this.begin();
    this.#replace(this.chosen.clash[whose]);
  }

  #replace(box) {
    this.list = this.list.flatMap((old) => (old === this.chosen ? (box ?? []) : old));
    this.chosen = box;
  }

  #inside([x, y, width, height]) {
    const within = (value, low, high) => Math.min(Math.max(value, low), high);
    width = within(width, LEAST_SIDE, this.width);
    height = within(height, LEAST_SIDE, this.height);
    return [within(x, 0, this.width - width), within(y, 0, this.height - height), width, height];
  }

  /** The smallest box under a point, or else one within reach of it. */
  at([x, y], reach) {
    const near = (slack) => this.list
      .filter(({ bbox: [left, top, width, height] }) =>
        x >= left - slack && x <= left + width + slack && y >= top - slack && y <= top + height + slack)
      .sort((a, b) => a.bbox[2] * a.bbox[3] - b.bbox[2] * b.bbox[3])[0];
    return near(0) ?? near(reach / 2) ?? near(reach) ?? null;
  }

  /** The photo as it is stored now, with the edits made here since the list `base`. */
  rebasedOn(photo, base) {
    const next = new Boxes(photo);
    const { list, unseen } = merged(base, this.list, next.saved, UNNAMED);
    if (list.length !== next.saved.length || list.some((box, index) => box !== next.saved[index])) {
      next.begin();
      next.list = list;
    }
    return Object.assign(next, { unseen });
  }
}
