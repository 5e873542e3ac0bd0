// Mouse, pen and touch. `editor` has the viewer, the boxes, `adding`, `className` and `refresh`.
import { corners } from "./viewer.js";

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const between = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

export function listenToPointers(editor) {
  const { viewer } = editor;
  const { canvas } = viewer;
  const pointers = new Map();
  let gesture = null;

  function placeOf(event) {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  function stretchFrom([x, y]) {
    return (place) => {
      const [toX, toY] = viewer.toPhoto(place);
      editor.boxes.alter({ bbox: [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)] });
    };
  }

  /** What dragging from a place does: a function of where the pointer is. */
  function dragFrom(start, reach) {
    const { boxes } = editor;
    const point = viewer.toPhoto(start);
    if (boxes.chosen) {
      const [x, y, width, height] = boxes.chosen.bbox;
      const places = corners(boxes.chosen.bbox);
      const gaps = places.map((corner) => distance(viewer.toScreen(corner), start));
      const nearest = gaps.indexOf(Math.min(...gaps));
      const fromMiddle = distance(viewer.toScreen([x + width / 2, y + height / 2]), start);
      if (gaps[nearest] < Math.min(reach, fromMiddle)) {
        boxes.begin();
        return stretchFrom(places[(nearest + 2) % 4]);
      }
      if (point[0] >= x && point[0] <= x + width && point[1] >= y && point[1] <= y + height) {
        boxes.begin();
        return (place) => {
          const [toX, toY] = viewer.toPhoto(place);
          boxes.alter({ bbox: [x + toX - point[0], y + toY - point[1], width, height] });
        };
      }
    }
    if (!editor.adding) return (place) => viewer.look(point, viewer.scale, place);
    boxes.add(point, editor.className);
    return stretchFrom(point);
  }

  function pinch() {
    const [first, second] = pointers.values();
    const [point, scale] = [viewer.toPhoto(between(first, second)), viewer.scale / distance(first, second)];
    return () => {
      const [a, b] = pointers.values();
      viewer.look(point, scale * distance(a, b), between(a, b));
    };
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
    const reach = event.pointerType === "touch" ? 22 : 9;
    gesture = pointers.size > 1 ? { move: pinch() } : { start: placeOf(event), reach };
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId) || !gesture) return;
    const place = placeOf(event);
    pointers.set(event.pointerId, place);
    if (!gesture.move && distance(place, gesture.start) > gesture.reach / 2) {
      gesture.move = dragFrom(gesture.start, gesture.reach);
    }
    gesture.move?.(place);
    editor.refresh();
  });

  for (const ending of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(ending, (event) => {
      pointers.delete(event.pointerId);
      if (ending === "pointerup" && gesture && !gesture.move) {
        const { boxes } = editor;
        const point = viewer.toPhoto(gesture.start);
        if (editor.adding) boxes.add(point, editor.className);
        else boxes.chosen = boxes.at(point, gesture.reach / viewer.scale);
      }
      gesture = null;
      editor.refresh();
    });
  }

  canvas.addEventListener("dblclick", (event) => {
    if (!editor.boxes.chosen) editor.boxes.add(viewer.toPhoto(placeOf(event)), editor.className);
    editor.refresh();
  });

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const perStep = event.deltaMode ? 0.06 : event.ctrlKey ? 0.01 : 0.002;
    viewer.zoom(Math.exp(-event.deltaY * perStep), placeOf(event));
    editor.refresh();
  }, { passive: false });
}
