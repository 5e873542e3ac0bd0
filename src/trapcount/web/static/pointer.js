// Mouse, pen and touch. `editor` has the viewer, the boxes, `adding`, `className` and `refresh`.
// A drag resizes the chosen box only from a grip that is drawn, moves it from inside, and else pans.
const FINGER = { reach: 22, least: 28 }; // pixels: how far a tap finds a box; a box's size to grab
const CURSOR = { reach: 9, least: 0 };
const DOUBLE_TAP = 350; // milliseconds

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const between = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

export function listenToPointers(editor) {
  const { viewer } = editor;
  const { canvas } = viewer;
  const pointers = new Map();
  let gesture = null;
  let lastTap = null;

  function placeOf(event) {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  function isOn(box, [across, down], least) {
    const [x, y, width, height] = viewer.placed(box);
    const within = (at, low, side) => Math.abs(at - low - side / 2) <= Math.max(side, least) / 2;
    return within(across, x, width) && within(down, y, height);
  }

  /** What dragging from a place does: `move` is told where the pointer is. */
  function dragFrom(start, hand) {
    const { boxes } = editor;
    const point = viewer.toPhoto(start);
    const shifted = ([x, y], place) => [x + viewer.toPhoto(place)[0] - point[0], y + viewer.toPhoto(place)[1] - point[1]];
    const edit = (bboxAt) => ({ edits: boxes, move: (place) => boxes.chosen && boxes.alter({ bbox: bboxAt(place) }) });
    const stretch = ([x, y], corner) => edit((place) => {
      const [toX, toY] = shifted(corner, place);
      return [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
    });
    const chosen = editor.hiding ? null : boxes.chosen;
    if (chosen && isOn(chosen, start, hand.least)) {
      boxes.begin();
      return edit((place) => [...shifted(chosen.bbox, place), ...chosen.bbox.slice(2)]);
    }
    const grip = chosen && viewer.grips(chosen).find(({ place, radius }) => distance(place, start) <= radius);
    if (grip) {
      boxes.begin();
      return stretch(grip.opposite, grip.corner);
    }
    if (!editor.adding) return { move: (place) => viewer.look(point, viewer.scale, place) };
    boxes.add(point, editor.className);
    return stretch(point, point);
  }

  function pinch() {
    const [first, second] = pointers.values();
    const [point, scale] = [viewer.toPhoto(between(first, second)), viewer.scale / distance(first, second)];
    return () => {
      const [a, b] = pointers.values();
      viewer.look(point, scale * distance(a, b), between(a, b));
    };
  }

  function tap({ start, hand }, time) {
    const { boxes } = editor;
    const point = viewer.toPhoto(start);
    const second = lastTap && time - lastTap.time < DOUBLE_TAP && distance(start, lastTap.start) < hand.reach;
    lastTap = second ? null : { start, time };
    if (second && hand === FINGER && !editor.adding) viewer.zoom(2, start);
    else if (second ? !boxes.chosen : editor.adding) boxes.add(point, editor.className);
    else if (!second) boxes.chosen = boxes.at(point, hand.reach / viewer.scale);
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
    viewer.byFinger = event.pointerType === "touch";
    gesture?.edits?.abandon(); // the first finger of a pinch came down on a box
    gesture = pointers.size > 1 ? { move: pinch() } : { start: placeOf(event), hand: viewer.byFinger ? FINGER : CURSOR };
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId) || !gesture) return;
    const place = placeOf(event);
    pointers.set(event.pointerId, place);
    if (!gesture.move && distance(place, gesture.start) > gesture.hand.reach / 2) {
      gesture = dragFrom(gesture.start, gesture.hand);
    }
    gesture.move?.(place);
    editor.refresh();
  });

  for (const ending of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(ending, (event) => {
      pointers.delete(event.pointerId);
      if (ending === "pointercancel") gesture?.edits?.abandon();
      else if (gesture && !gesture.move) tap(gesture, event.timeStamp);
      gesture = null;
      editor.refresh();
    });
  }

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const perStep = event.deltaMode ? 0.06 : event.ctrlKey ? 0.01 : 0.002;
    viewer.zoom(Math.exp(-event.deltaY * perStep), placeOf(event));
    editor.refresh();
  }, { passive: false });
}
