// A photo's boxes while they are edited. Boxes and lists are never changed, only replaced.
const LEAST_SIDE = 3;

export class Boxes {
  #past = [];
  #future = [];

  constructor(photo) {
    this.width = photo.width;
    this.height = photo.height;
    this.revision = photo.revision;
    this.saved = this.list = photo.detections;
    this.chosen = null;
  }

  get changed() { return this.list !== this.saved; }
  get canUndo() { return this.#past.length > 0; }
  get canRedo() { return this.#future.length > 0; }

  /** What follows, until the next call, is one step to undo. */
  begin() {
    this.#past.push(this.list);
    this.#future = [];
  }

  undo() { this.#step(this.#past, this.#future); }
  redo() { this.#step(this.#future, this.#past); }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.list);
    this.list = from.pop();
    this.chosen = null;
  }

  /** Add a box of the usual size around a point. */
  add([x, y], name) {
    const sides = this.list.map(({ bbox }) => Math.sqrt(bbox[2] * bbox[3])).sort((a, b) => a - b);
    const side = sides[sides.length >> 1] ?? Math.max(this.width, this.height) / 60;
    this.begin();
    this.chosen = { bbox: this.#inside([x - side / 2, y - side / 2, side, side]), class: name, score: 1, new: null };
    this.list = [...this.list, this.chosen];
  }

  remove() {
    if (!this.chosen) return;
    this.begin();
    this.list = this.list.filter((box) => box !== this.chosen);
    this.chosen = null;
  }

  alter(change) {
    const altered = { ...this.chosen, ...change, score: 1 };
    altered.bbox = this.#inside(altered.bbox);
    this.list = this.list.with(this.list.indexOf(this.chosen), altered);
    this.chosen = altered;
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

  /** These edits, made on top of what somebody else has saved since. */
  rebasedOn(photo) {
    const [before, mine] = [new Set(this.saved), new Set(this.list)];
    const dropped = this.saved.filter((box) => !mine.has(box));
    const added = this.list.filter((box) => !before.has(box));
    const merged = new Boxes(photo);
    const replaced = (theirs) =>
      dropped.some((box) => overlap(box, theirs) > 0.9) || added.some((box) => overlap(box, theirs) > 0.5);
    merged.begin();
    merged.list = [...merged.list.filter((theirs) => !replaced(theirs)), ...added];
    return merged;
  }
}

function overlap({ bbox: a }, { bbox: b }) {
  const shared = (i) => Math.max(0, Math.min(a[i] + a[i + 2], b[i] + b[i + 2]) - Math.max(a[i], b[i]));
  const both = shared(0) * shared(1);
  return both / (a[2] * a[3] + b[2] * b[3] - both);
}
