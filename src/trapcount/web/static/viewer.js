// Zoom, pan and drawing. The browser moves the picture; only the boxes in view are drawn.
const style = getComputedStyle(document.documentElement);
const LOOKS = [
  { isOld: true, colour: "#fff9", width: 3 }, // keeps blue boxes visible on a blue card
  { isOld: true, colour: style.getPropertyValue("--old"), width: 1 },
  { isOld: false, colour: style.getPropertyValue("--new"), width: 2 },
];
const CLASS_COLOURS = ["#fff", "#7bf1a8", "#ffb86a", "#8ec5ff", "#dab2ff", "#fff085", "#53eafd"];
const NAMED_FROM = 36; // screen pixels of box width

export function corners([x, y, width, height]) {
  return [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
}

export class Viewer {
  constructor(stage, width, height) {
    Object.assign(this, { width, height, picture: stage.querySelector("img"), canvas: stage.querySelector("canvas") });
    Object.assign(this.picture.style, { width: `${width}px`, height: `${height}px` });
    this.fit();
  }

  get #fitting() { return Math.min(this.canvas.clientWidth / this.width, this.canvas.clientHeight / this.height); }
  get middle() { return [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]; }

  toPhoto([x, y]) { return [(x - this.left) / this.scale, (y - this.top) / this.scale]; }
  toScreen([x, y]) { return [x * this.scale + this.left, y * this.scale + this.top]; }

  fit() { this.look([this.width / 2, this.height / 2], this.#fitting); }

  /** Put a point of the photo at a place on the screen, keeping the photo in view. */
  look([x, y], scale = this.scale, [across, down] = this.middle) {
    this.scale = Math.min(Math.max(scale, 0.8 * this.#fitting), Math.max(12, 4 * this.#fitting));
    const [midX, midY] = this.middle;
    this.left = Math.min(Math.max(across - x * this.scale, midX - this.width * this.scale), midX);
    this.top = Math.min(Math.max(down - y * this.scale, midY - this.height * this.scale), midY);
  }

  zoom(factor, place = this.middle) { this.look(this.toPhoto(place), this.scale * factor, place); }

  draw(boxes, chosen, classes) {
    const { canvas, scale } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const density = Math.min(devicePixelRatio, 2);
    this.picture.style.transform = `translate(${this.left}px, ${this.top}px) scale(${scale})`;
    const size = { width: Math.round(width * density), height: Math.round(height * density) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    const pen = canvas.getContext("2d");
    pen.setTransform(density, 0, 0, density, 0, 0);
    pen.clearRect(0, 0, width, height);
    const placed = ({ bbox }) => [...this.toScreen(bbox), bbox[2] * scale, bbox[3] * scale];
    const inView = boxes
      .map((box) => [box, placed(box)])
      .filter(([, [x, y, wide, high]]) => x < width && y < height && x + wide > 0 && y + high > 0);
    for (const look of LOOKS) {
      Object.assign(pen, { strokeStyle: look.colour, lineWidth: look.width });
      for (const [box, rect] of inView) if ((box.new === false) === look.isOld) pen.strokeRect(...rect);
    }
    if (new Set(boxes.map((box) => box.class)).size > 1) {
      pen.font = "12px system-ui";
      for (const [box, rect] of inView) tag(pen, box.class, Math.max(0, classes.indexOf(box.class)), rect);
    }
    if (chosen) handles(pen, placed(chosen));
  }
}

function tag(pen, name, number, [x, y, width]) {
  pen.fillStyle = CLASS_COLOURS[number % CLASS_COLOURS.length];
  if (width < NAMED_FROM) return pen.fillRect(x - 2, y - 2, 5, 5);
  pen.fillRect(x, y - 15, pen.measureText(name).width + 6, 15);
  pen.fillStyle = "#000";
  pen.fillText(name, x + 3, y - 4);
}

function handles(pen, rect) {
  Object.assign(pen, { strokeStyle: "#000", fillStyle: "#fff", lineWidth: 1.5 });
  pen.strokeRect(...rect);
  for (const [x, y] of corners(rect)) {
    pen.fillRect(x - 4, y - 4, 8, 8);
    pen.strokeRect(x - 4, y - 4, 8, 8);
  }
}
