// Putting the files of a picker in the outbox, and saying in words what became of each.
import { clockTime, insects } from "./api.js";
import { badge } from "./notices.js";
import { add } from "./outbox.js";

const JUST_TAKEN = 120_000;
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** `place` has the trap's name as `about`, the `fields` to send, and perhaps a `label`'s File. */
export function addPhotos(input, { about, fields, label }) {
  const files = [...input.files].sort((a, b) => byName(a.name, b.name));
  const now = Date.now();
  const largest = Number(input.closest("[data-largest]").dataset.largest);
  input.value = "";
  return files.map((photo, place) => {
    // Undated photos are a second apart, so that they keep their order.
    const time = clockTime(new Date(now - 1000 * (files.length - 1 - place)));
    const fresh = input.hasAttribute("capture") && Math.abs(now - photo.lastModified) < JUST_TAKEN;
    const own = { ...(fresh && { default_time: time }), ...fields, device_time: time, label: label && true };
    const item = { about, name: photo.name || "photo", fields: place ? { ...own, new_card: false } : own };
    if (photo.size + (label?.size ?? 0) < largest) return add(item, { photo, ...(label && { label }) });
    return add({ ...item, state: "refused", fault: `It is larger than the limit of ${largest / 1e6} MB.` });
  });
}

export const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1).replace(/[^.?]$/, "$&.")}`;

/** Such as "12 insects". A photo that was not counted never reads as 0. */
export function countText({ count, lower_bound: more }) {
  return count === null ? "Not counted" : more ? `${count} or more insects` : insects(count);
}

export function photoBadge(photo) {
  return photo.count === null ? badge(countText(photo), "alarm", "warning") : badge(countText(photo), "good", "check");
}
