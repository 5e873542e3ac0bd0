// The review screen: its buttons and keys, and saving.
import { insects, request } from "./api.js";
import { Boxes } from "./boxes.js";
import { listenToPointers } from "./pointer.js";
import { Viewer } from "./viewer.js";

const find = (selector) => document.querySelector(selector);
const stage = find("#stage");
const menu = find("#class");
const address = `/api/photos/${stage.dataset.photo}`;
const classes = () => [...menu.options].map((option) => option.value).filter(Boolean);

function say(message) {
  Object.assign(find("#message"), { textContent: message, hidden: !message });
}

const photo = await request("GET", address).catch((error) => {
  say(error.message);
  throw error;
});
const editor = {
  viewer: new Viewer(stage, photo.width, photo.height),
  boxes: new Boxes(photo),
  className: photo.detections[0]?.class ?? Object.keys(photo.counts)[0],
  adding: false,
  hiding: false,
  refresh,
};
const { viewer } = editor;
let frame = 0;
let visited = -1;

function refresh() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    const { list, chosen } = editor.boxes;
    viewer.draw(editor.hiding ? [] : list, chosen, classes());
  });
  showState();
}

function showState() {
  const { boxes } = editor;
  const [fresh, old] = [true, false].map((isNew) => boxes.list.filter((box) => box.new === isNew).length);
  const uncounted = photo.count === null && !boxes.list.length;
  const texts = {
    "#tally b": uncounted ? "Not counted" : insects(boxes.list.length),
    "#tally .new": fresh + old ? `${fresh} new` : "",
    "#tally .old": fresh + old ? `${old} old` : "",
    "#save": photo.reviewed && !boxes.changed ? "Saved" : "Save",
  };
  for (const [selector, text] of Object.entries(texts)) {
    if (find(selector).textContent !== text) find(selector).textContent = text;
  }
  find("#save").disabled = photo.reviewed && !boxes.changed;
  find("#remove").disabled = !boxes.chosen;
  find("#undo").disabled = !boxes.canUndo;
  find("#redo").disabled = !boxes.canRedo;
  find("#add").setAttribute("aria-pressed", editor.adding);
  menu.value = boxes.chosen?.class ?? editor.className;
}

function offerClass(name) {
  if (!classes().includes(name)) menu.add(new Option(name, name), menu.length - 1);
}

function relabel(name) {
  if (!name) return;
  editor.className = classes().find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
  offerClass(editor.className);
  if (!editor.boxes.chosen) return;
  editor.boxes.begin();
  editor.boxes.alter({ class: editor.className });
}

/** Go through the boxes from the least sure to the surest. */
function visit(step) {
  const { boxes } = editor;
  const order = boxes.list.toSorted((a, b) => a.score - b.score);
  if (!order.length) return;
  // The box visited last may have left its place by being deleted or changed.
  if (step > 0 && visited >= 0 && order[visited] !== boxes.chosen) visited -= 1;
  visited = (visited + step + order.length) % order.length;
  boxes.chosen = order[visited];
  const [x, y, width, height] = boxes.chosen.bbox;
  viewer.look([x + width / 2, y + height / 2], 70 / Math.max(width, height, 20));
}

function nudge(across, down, resizing) {
  const { boxes } = editor;
  if (!boxes.chosen) {
    return viewer.look(viewer.toPhoto([viewer.middle[0] + 60 * across, viewer.middle[1] + 60 * down]));
  }
  const step = Math.max(1, 2 / viewer.scale);
  const change = resizing ? [0, 0, across, down] : [across, down, 0, 0];
  boxes.begin();
  boxes.alter({ bbox: boxes.chosen.bbox.map((value, index) => value + step * change[index]) });
}

async function save() {
  const { boxes } = editor;
  const detections = boxes.list.map((box) => ({ bbox: box.bbox, class: box.class }));
  document.body.inert = true; // an edit made now would be lost
  try {
    Object.assign(photo, await request("PUT", `${address}/detections`, { revision: boxes.revision, detections }));
    editor.boxes = new Boxes(photo);
    say("");
  } catch (error) {
    say(`Not saved. ${error.message}`);
    if (error.status === 409) {
      editor.boxes = boxes.rebasedOn(await request("GET", address));
      editor.boxes.list.forEach((box) => offerClass(box.class));
      say(`Not saved. ${error.message} You now see their boxes with your changes: check, then save again, or undo to keep theirs.`);
    }
  } finally {
    document.body.inert = false;
    viewer.canvas.focus();
    refresh();
  }
}

async function forget() {
  if (!confirm("Remove this photo and its count from the store?")) return;
  await request("DELETE", address).then(() => location.assign(find("#back").href), (error) => say(error.message));
}

const buttons = {
  save,
  forget,
  add: () => (editor.adding = !editor.adding),
  remove: () => editor.boxes.remove(),
  undo: () => editor.boxes.undo(),
  redo: () => editor.boxes.redo(),
  doubtful: () => visit(1),
  fit: () => viewer.fit(),
  help: () => find("dialog").showModal(),
};
const keys = {
  n: buttons.doubtful,
  p: () => visit(-1),
  a: () => editor.boxes.add(viewer.toPhoto(viewer.middle), editor.className),
  h: () => (editor.hiding = !editor.hiding),
  delete: buttons.remove,
  backspace: buttons.remove,
  escape: () => ([editor.boxes.chosen, editor.adding] = [null, false]),
  arrowleft: (shift) => nudge(-1, 0, shift),
  arrowright: (shift) => nudge(1, 0, shift),
  arrowup: (shift) => nudge(0, -1, shift),
  arrowdown: (shift) => nudge(0, 1, shift),
  "+": () => viewer.zoom(1.4),
  "=": () => viewer.zoom(1.4),
  "-": () => viewer.zoom(1 / 1.4),
  0: buttons.fit,
  "?": buttons.help,
  "ctrl+z": (shift) => (shift ? buttons.redo() : buttons.undo()),
  "ctrl+y": buttons.redo,
  "ctrl+s": save,
};
for (let number = 1; number <= 9; number++) keys[number] = () => relabel(classes()[number - 1]);

for (const [id, action] of Object.entries(buttons)) {
  find(`#${id}`).addEventListener("click", () => {
    action();
    refresh();
  });
}
menu.addEventListener("change", () => {
  relabel(menu.value || prompt("The new class's name")?.trim());
  viewer.canvas.focus();
  refresh();
});
addEventListener("keydown", (event) => {
  const action = keys[(event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase()];
  if (!action || event.altKey || event.target === menu || find("dialog").open || document.body.inert) return;
  event.preventDefault();
  action(event.shiftKey);
  refresh();
});
addEventListener("beforeunload", (event) => editor.boxes.changed && event.preventDefault());
new ResizeObserver(refresh).observe(stage);
viewer.picture.decode().catch(() => say("The photo's file has been moved or changed, so it cannot be shown."));
listenToPointers(editor);
say(photo.reason ? `Not counted: ${photo.reason}.` : "");
refresh();
