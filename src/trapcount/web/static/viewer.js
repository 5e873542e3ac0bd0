// Zoom, pan and drawing. The browser moves the picture; only the boxes in view are drawn.
import { UNNAMED } from "./boxes.js";

const style = getComputedStyle(document.body);
const [NEW, OLD, CLASH] = ["new", "old", "clash"].map((kind) => style.getPropertyValue(`--box-${kind}`));
const LOOKS = [
  { isOld: true, colour: "#fff9", width: 3 }, // keeps blue boxes visible on a blue card
  { isOld: true, colour: OLD, width: 1 },
  { isOld: false, colour: NEW, width: 2.5 },
];
const CLASS_COLOURS = ["#fff", "#7bf1a8", "#ffb86a", "#8ec5ff", "#dab2ff", "#fff085", "#53eafd"];
const NAMED_FROM = 36; // screen pixels of box width; a smaller box shows its class's number

export const classColour = (number) => CLASS_COLOURS[number % CLASS_COLOURS.length];

export class Viewer {
  byFinger = matchMedia("(pointer: coarse)").matches;

  constructor(stage, width, height) {
    Object.assign(this, { width, height, picture: stage.querySelector("img"), canvas: stage.querySelector("canvas") });
    Object.assign(this.picture.style, { width: `${width}px`, height: `${height}px` });
    this.fit();
  }

  get #fitting() { return Math.min(this.canvas.clientWidth / this.width, this.canvas.clientHeight / this.height); }
  get middle() { return [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]; }

  toPhoto([x, y]) { return [(x - this.left) / this.scale, (y - this.top) / this.scale]; }
  toScreen([x, y]) { return [x * this.scale + this.left, y * this.scale + this.top]; }
  placed({ bbox }) { return [...this.toScreen(bbox), bbox[2] * this.scale, bbox[3] * this.scale]; }

  fit() { this.look([this.width / 2, this.height / 2], this.#fitting); }

  /** Put a point of the photo at a place on the screen, keeping the photo in view. */
  look([x, y], scale = this.scale, [across, down] = this.middle) {
    this.scale = Math.min(Math.max(scale, 0.8 * this.#fitting), Math.max(12, 4 * this.#fitting));
    const [midX, midY] = this.middle;
    this.left = Math.min(Math.max(across - x * this.scale, midX - this.width * this.scale), midX);
    this.top = Math.min(Math.max(down - y * this.scale, midY - this.height * this.scale), midY);
  }

  lookAt({ bbox: [x, y, width, height] }) {
    this.look([x + width / 2, y + height / 2], 70 / Math.max(width, height, 20));
  }

  zoom(factor, place = this.middle) { this.look(this.toPhoto(place), this.scale * factor, place); }

  /** Where a box is resized from: outside it, and for a finger one large grip that is well clear of it. */
  grips({ bbox: [x, y, width, height] }) {
    const [gap, radius] = this.byFinger ? [30, 18] : [3, 8];
    const ways = this.byFinger ? [[1, 1]] : [[1, 1], [1, -1], [-1, 1], [-1, -1]];
    return ways.map(([across, down]) => {
      const cornerAt = (sign) => [x + (width * (1 + sign * across)) / 2, y + (height * (1 + sign * down)) / 2];
      const [left, top] = this.toScreen(cornerAt(1));
      return { corner: cornerAt(1), opposite: cornerAt(-1), place: [left + gap * across, top + gap * down], radius };
    });
  }

  draw(boxes, chosen, classes) {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const density = Math.min(devicePixelRatio, 2);
    this.picture.style.transform = `translate(${this.left}px, ${this.top}px) scale(${this.scale})`;
    const size = { width: Math.round(width * density), height: Math.round(height * density) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    const pen = canvas.getContext("2d");
    pen.setTransform(density, 0, 0, density, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.font = "600 12px system-ui";
    const inView = boxes
      .map((box) => [box, this.placed(box)])
      .filter(([, [x, y, wide, high]]) => x < width && y < height && x + wide > 0 && y + high > 0);
    for (const look of LOOKS) {
      Object.assign(pen, { strokeStyle: look.colour, lineWidth: look.width });
      for (const [box, rect] of inView) if ((box.new === false) === look.isOld) pen.strokeRect(...rect);
    }
    for (const [box, rect] of inView) {
      if (box.class !== UNNAMED) tag(pen, box, classes.indexOf(box.class), rect);
      if (box.clash) markClash(pen, rect, box.clash.theirs && this.placed(box.clash.theirs));
    }
    if (chosen && boxes.length) this.#drawChosen(pen, chosen);
  }

  #drawChosen(pen, box) {
    for (const [strokeStyle, lineWidth] of [["#fff", 4], ["#000", 2]]) {
      Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(...this.placed(box));
    }
    pen.fillStyle = "#fff";
    for (const { corner, place, radius } of this.grips(box)) {
      pen.stroke(new Path2D(`M${this.toScreen(corner)}L${place}`));
      pen.beginPath();
      pen.arc(...place, 0.65 * radius, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
      if (this.byFinger) pen.stroke(new Path2D(`M${place}m-5 0v-5h5m-5 0l10 10m0-5v5h-5`));
    }
  }
}

function tag(pen, box, number, [x, y, width]) {
  const text = width < NAMED_FROM ? `${number + 1}` : box.class + (box.named === false ? "?" : "");
  pen.fillStyle = classColour(number);
  pen.fillRect(x - 1, y - 15, pen.measureText(text).width + 5, 14);
  pen.fillStyle = "#000";
  pen.fillText(text, x + 1.5, y - 4);
}

function markClash(pen, [x, y, width], theirs) {
  pen.save();
  for (const [strokeStyle, dashes] of theirs ? [["#000", []], [CLASH, [5, 4]]] : []) {
    Object.assign(pen, { strokeStyle, lineWidth: 2.5 }).setLineDash(dashes);
    pen.strokeRect(...theirs);
  }
  const sign = new Path2D(`M${x + width + 4} ${y + 12}h24l-12-21z`);
  Object.assign(pen, { fillStyle: CLASH, strokeStyle: "#000", lineWidth: 1.5 }).setLineDash([]);
  pen.fill(sign);
  pen.stroke(sign);
  pen.fillStyle = "#000";
  pen.fillText("!", x + width + 13.5, y + 9);
  pen.restore();
}
