// The review screen: what its buttons and keys do.
import { request } from "./api.js";
import { Boxes, UNNAMED } from "./boxes.js";
import { listenToPointers } from "./pointer.js";
import { classes, find, offerClass, say, showState } from "./review_state.js";
import { Saver } from "./saving.js";
import { toast, toastNext } from "./shell.js";
import { Viewer } from "./viewer.js";

const stage = find("#stage");
const menu = find("#class");
const address = `/api/photos/${stage.dataset.photo}`;

const photo = await request("GET", address).catch((error) => {
  say(`${error.message} Load the page again.`, "alarm");
  throw error;
});
const viewer = new Viewer(stage, photo.width, photo.height);
const editor = { photo, viewer, boxes: new Boxes(photo), className: UNNAMED, adding: false, hiding: false, refresh };
editor.saver = new Saver(editor, address);
let frame = 0;
let visited = -1;
let leavingFor = null;
let free = false; // the person has chosen to leave unsaved changes behind

function refresh() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    viewer.draw(editor.hiding ? [] : editor.boxes.list, editor.boxes.chosen, classes());
  });
  showState(editor);
}

function relabel(name) {
  if (!name) return;
  editor.className = classes().find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
  offerClass(editor.className);
  if (!editor.boxes.chosen) return;
  editor.boxes.begin();
  editor.boxes.alter({ class: editor.className, named: true });
}

function choose(box) {
  Object.assign(editor, { hiding: false }).boxes.chosen = box;
  viewer.lookAt(box);
}

/** Go through the boxes from the least sure to the surest. */
function visit(step) {
  const order = editor.boxes.list.toSorted((a, b) => a.score - b.score);
  if (!order.length) return;
  // The box visited last may have left its place by being deleted or changed.
  if (step > 0 && visited >= 0 && order[visited] !== editor.boxes.chosen) visited -= 1;
  visited = step < 0 && visited < 1 ? order.length - 1 : (visited + step) % order.length;
  choose(order[visited]);
}

function toClash() {
  const [first] = editor.boxes.clashes;
  if (first) choose(first);
  return first;
}

function keep(whose) {
  if (!editor.boxes.chosen?.clash) return;
  editor.boxes.keep(whose);
  if (toClash()) return;
  say("No clash is left. Save to store the result.", "info");
  viewer.canvas.focus();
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

/** Whether everything is stored. */
async function save() {
  let outcome = null;
  say("");
  try {
    if (!editor.boxes.clashes.length) outcome = await editor.saver.save();
  } catch (error) {
    say(`Not saved. ${error.message} Your changes are still here.`, "alarm");
  }
  if (outcome === "saved") toast("Saved");
  if (!toClash() && outcome === "merged") {
    say("Not saved yet. The photo got more boxes while you had it open. They are shown with your changes: check, then save.");
  }
  refresh();
  return outcome === "saved" && !editor.boxes.changed;
}

function leave(target, words) {
  if (words) toastNext(words);
  free = true;
  location.assign(target);
}

async function delete_(path, target, words) {
  await request("DELETE", path).then(() => leave(target, words), (error) => say(error.message, "alarm"));
}

const buttons = {
  save,
  add: () => (editor.adding = !editor.adding),
  hide: () => (editor.hiding = !editor.hiding),
  remove: () => editor.boxes.remove(),
  undo: () => editor.boxes.undo(),
  redo: () => editor.boxes.redo(),
  previous: () => visit(-1),
  doubtful: () => visit(1),
  closer: () => viewer.zoom(1.4),
  further: () => viewer.zoom(1 / 1.4),
  fit: () => viewer.fit(),
  mine: () => keep("mine"),
  theirs: () => keep("theirs"),
  "to-clash": toClash,
  "do-unreview": () => delete_(`${address}/detections`, location.href, "The review was taken back"),
  "do-forget": () => delete_(address, find("#back").href, "The photo was removed"),
  discard: () => leave(leavingFor),
  "save-and-leave": async () => (await save()) && leave(leavingFor, "Saved"),
};
const keys = {
  n: buttons.doubtful,
  p: buttons.previous,
  a: () => editor.boxes.add(viewer.toPhoto(viewer.middle), editor.className),
  c: () => menu.focus(),
  h: buttons.hide,
  m: buttons.mine,
  t: buttons.theirs,
  delete: buttons.remove,
  backspace: buttons.remove,
  escape: () => ([editor.boxes.chosen, editor.adding] = [null, false]),
  arrowleft: (shift) => nudge(-1, 0, shift),
  arrowright: (shift) => nudge(1, 0, shift),
  arrowup: (shift) => nudge(0, -1, shift),
  arrowdown: (shift) => nudge(0, 1, shift),
  "+": buttons.closer,
  "=": buttons.closer,
  "-": buttons.further,
  0: buttons.fit,
  "?": () => find("#help").showModal(),
  "ctrl+z": (shift) => (shift ? buttons.redo() : buttons.undo()),
  "ctrl+y": buttons.redo,
  "ctrl+s": save,
  "ctrl+enter": async () => (await save()) && leave(find("#next").href, "Saved"),
};
for (let number = 1; number <= 9; number++) keys[number] = () => relabel(classes()[number - 1]);

for (const [id, action] of Object.entries(buttons)) {
  find(`#${id}`).addEventListener("click", () => {
    action();
    refresh();
  });
}
for (const link of document.querySelectorAll("#back, #next")) {
  link.addEventListener("click", (event) => {
    if (!editor.boxes.changed) return;
    event.preventDefault();
    leavingFor = link.href;
    find("#unsaved").showModal();
  });
}
menu.addEventListener("change", () => {
  if (menu.value) relabel(menu.value);
  else find("#naming").showModal();
  refresh();
});
find("#naming form").addEventListener("submit", ({ target }) => {
  relabel(target.elements.name.value.trim());
  target.reset();
  refresh();
});
addEventListener("keydown", (event) => {
  const name = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase();
  const inMenu = event.target === menu && /^(arrow.*|[a-z])$/.test(name);
  if (!keys[name] || event.altKey || inMenu || find("dialog[open]")) return;
  event.preventDefault();
  if (event.target === menu) viewer.canvas.focus();
  keys[name](event.shiftKey);
  refresh();
});
addEventListener("beforeunload", (event) => editor.boxes.changed && !free && event.preventDefault());
addEventListener("pageshow", ({ persisted }) => persisted && free && location.reload());
new ResizeObserver(refresh).observe(stage);
viewer.picture.decode().catch(() => say("The photo's file has been moved or changed, so it cannot be shown."));
listenToPointers(editor);
say(photo.reason ? `Not counted: ${photo.reason}.` : "");
refresh();
