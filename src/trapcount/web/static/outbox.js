// Photos and notes wait here, on the device, until the server has them. Any open page sends them.
//
// An item has the `fields` to send, the name of its trap as `about`, and a `state`: "waiting",
// "refused" with its `fault`, or "sent". One with a file's `name` is a photo, and any other is a
// round's note. The server takes the same item twice as once, so trying again is always safe.
import { request } from "./api.js";
import { formData } from "./forms.js";
import { inDatabase } from "./kept.js";

/** In ms. After STALLED with no progress the next item starts too; after PATIENCE this one ends. */
const STALLED = 5000;
const PATIENCE = 90_000;
const PAUSES = [2000, 5000, 15_000];
const SENT_SHOWN = 12 * 3_600_000;
const MOST_AT_ONCE = 4;
const PASSING = [401, 408, 429];

const items = new Map();
/** By key, the files of each item that the device has not kept. */
const unkept = new Map();
const sending = new Map();
/** By key, how often each item has failed to get through. */
const tries = new Map();
const tabs = new BroadcastChannel("outbox");
let leading = true;
let added = 0;
let failures = 0;
let pausedUntil = 0;

/** Has the events "change", and "sent" with the item and the server's answer. */
export const outbox = new EventTarget();
/** Why the last try did not get through: a `message`, with a `status` if the server answered. */
export let trouble;

/** Oldest first. One on its way has `progress`, and one that only this page holds is `unkept`. */
export function listed() {
  return [...items.keys()].sort().map((key) => ({
    ...items.get(key),
    progress: sending.get(key)?.progress,
    unkept: unkept.has(key),
  }));
}

/** `files` are Files by field name. It is listed at once, and kept when the promise ends. */
export async function add(item, files = {}) {
  const key = `${Date.now()}-${String(added++).padStart(6, "0")}-${Math.random()}`;
  items.set(key, { state: "waiting", ...item, key });
  unkept.set(key, files);
  changed();
  await (keeping = keeping.then(() => keep(key, files)));
  lead();
  return key;
}

/** One at a time, so that a large batch is never all in memory. */
let keeping = Promise.resolve();

async function keep(key, files) {
  try {
    // As bytes: a File may only point to a picture that the camera app is free to delete.
    const contents = {};
    for (const [name, file] of Object.entries(files)) contents[name] = await file.arrayBuffer();
    await inDatabase("readwrite", (kept, keptFiles) => {
      if (items.has(key)) kept.put(items.get(key), key);
      if (items.has(key) && items.get(key).state !== "sent") keptFiles.put(contents, key);
    });
    unkept.delete(key);
    tabs.postMessage({ key, item: items.get(key) });
  } catch {
    // It is sent from memory, and the page says that it must stay open.
  }
}

/** Put a changed item in its place; or, with none, remove it. */
async function put(key, item) {
  const stored = !unkept.has(key);
  const finished = !item || item.state === "sent";
  if (finished) unkept.delete(key);
  apply(key, item);
  tabs.postMessage({ key, item: stored || finished ? item : undefined });
  await inDatabase("readwrite", (kept, keptFiles) => {
    if (!item) kept.delete(key);
    else if (stored || finished) kept.put(item, key);
    if (finished) keptFiles.delete(key);
  }).catch(() => {});
}

function apply(key, item) {
  sending.get(key)?.stop.abort();
  tries.delete(key);
  if (item) items.set(key, item);
  else items.delete(key);
  changed();
}

export const remove = (key) => put(key);

/** Send an item again, with these changes. */
export async function retry(key, changes) {
  await put(key, { ...items.get(key), ...changes, state: "waiting", fault: "" });
  sendNow();
}

export function sendNow() {
  pausedUntil = 0;
  lead();
}

function changed() {
  outbox.dispatchEvent(new Event("change"));
}

/** Of several open tabs, the one that was used last sends. */
function lead() {
  leading = true;
  tabs.postMessage({ leading });
  changed();
  sendNext();
}

/** A note follows all that came before it at its trap, since it is about those photos. */
function isHeldBack({ key, name, fields }, waiting) {
  return !name && waiting.some((other) => other.key < key && other.fields.ticket === fields.ticket);
}

function sendNext() {
  const moving = [...sending.values()].some(({ moved }) => performance.now() - moved < STALLED);
  if (!leading || moving || performance.now() < pausedUntil || sending.size >= MOST_AT_ONCE) return;
  const waiting = listed().filter(({ state }) => state === "waiting");
  const due = waiting.filter((item) => !sending.has(item.key) && !isHeldBack(item, waiting));
  const next = due.sort((a, b) => (tries.get(a.key) ?? 0) - (tries.get(b.key) ?? 0))[0];
  if (next) send(items.get(next.key));
}

async function partsOf({ key, name, fields }) {
  const files = unkept.get(key) ?? (await inDatabase("readonly", (_, keptFiles) => keptFiles.get(key)));
  if (!files?.photo) throw Object.assign(new Error("This device has lost the photo. Add it again."), { status: 410 });
  const parts = formData(fields);
  for (const [field, content] of Object.entries(files)) {
    if (field === "photo" || fields.label) parts.set(field, new Blob([content]), name);
  }
  return parts;
}

async function send(item) {
  const { key } = item;
  const flight = { stop: new AbortController(), moved: performance.now(), progress: 0 };
  const onProgress = (progress) => {
    Object.assign(flight, { progress, moved: performance.now() });
    changed();
  };
  const options = { signal: flight.stop.signal, timeout: PATIENCE, onProgress };
  sending.set(key, flight);
  changed();
  try {
    const answer = item.name
      ? await request("POST", "/api/photos", await partsOf(item), options)
      : await request("PUT", "/api/round/check", item.fields, options);
    [trouble, failures] = [undefined, 0];
    put(key, { ...item, state: "sent", sent: Date.now(), photo: answer && { ...answer, detections: [] } });
    outbox.dispatchEvent(new CustomEvent("sent", { detail: { item, answer } }));
  } catch (error) {
    if (!flight.stop.signal.aborted) failed(item, error);
  }
  sending.delete(key);
  changed();
  sendNext();
}

function failed(item, { status, message }) {
  const refused = status < 500 && !PASSING.includes(status);
  trouble = refused ? undefined : { status, message };
  if (refused) return put(item.key, { ...item, state: "refused", fault: message });
  tries.set(item.key, (tries.get(item.key) ?? 0) + 1);
  pausedUntil = performance.now() + PAUSES[Math.min(failures++, PAUSES.length - 1)];
}

async function load() {
  const kept = await inDatabase("readonly", (all) => all.getAll()).catch(() => []);
  for (const key of items.keys()) if (!unkept.has(key)) items.delete(key);
  for (const item of kept) items.set(item.key, item);
  for (const { key, sent } of kept) if (Date.now() - sent > SENT_SHOWN) remove(key);
  lead();
}

tabs.onmessage = ({ data }) => {
  if (data.key) apply(data.key, data.item);
  else leading = !data.leading || unkept.size > 0;
};
setInterval(sendNext, 1000);
addEventListener("online", sendNow);
addEventListener("pagehide", () => tabs.postMessage({ leading: false }));
addEventListener("pageshow", ({ persisted }) => persisted && load());
document.addEventListener("visibilitychange", () => document.hidden || sendNow());
addEventListener("beforeunload", (event) => unkept.size && event.preventDefault());
export const loaded = load();
