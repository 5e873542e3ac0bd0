// A round as the server last told it, with what this device has added since.
import { clockTime, request } from "./api.js";
import { recalled, remember } from "./kept.js";
import { listed } from "./outbox.js";

export const today = () => clockTime().slice(0, 10);

export function monday() {
  const day = new Date();
  day.setDate(day.getDate() - ((day.getDay() + 6) % 7));
  return clockTime(day).slice(0, 10);
}

export class Round {
  constructor(site) {
    this.site = site;
    this.told = recalled(`round ${site}`);
  }

  /** Ask the server. The answer is kept, for a page that is opened again with no signal. */
  async refresh() {
    const asked = Date.now();
    const told = await request("GET", `/api/round?${new URLSearchParams({ site: this.site })}`);
    if (asked < this.asked) return;
    this.asked = asked;
    remember(`round ${this.site}`, (this.told = { ...told, asked }));
  }

  /** Each trap with its photos, counts and new cards since the day `since`, the latest first. */
  stops(since) {
    const untold = listed().filter(({ state, sent }) => state !== "sent" || sent >= this.told.asked);
    return this.told.stops.map((told) => {
      const stop = { ...told, unsent: 0, refused: 0 };
      for (const item of untold.filter(({ fields }) => fields.ticket === told.ticket)) {
        if (item.state === "refused") stop.refused += 1;
        else (item.name ? addPhoto : addNote)(stop, item);
        if (item.state === "waiting") stop.unsent += 1;
      }
      const recent = (entries) => entries.filter(({ time }) => time >= since);
      return { ...stop, photos: recent(stop.photos), counts: recent(stop.counts) };
    });
  }
}

function addPhoto(stop, { key, fields, photo }) {
  const shown = photo
    ? { ...photo, warning: photo.reason || photo.warning }
    : { key, time: fields.device_time, side: fields.side };
  stop.photos = [shown, ...stop.photos.filter(({ id }) => !id || id !== shown.id)];
}

function addNote(stop, { fields: { time, counts = {}, replaced, on_card } }) {
  const otherDay = (other) => other.slice(0, 10) !== time.slice(0, 10);
  const typed = Object.entries(counts).map(([name, count]) => ({ time, class: name, count, on_card }));
  const others = stop.counts.filter((one) => otherDay(one.time) || !Object.hasOwn(counts, one.class));
  stop.counts = [...typed.filter(({ count }) => count !== null), ...others];
  if (replaced !== undefined) stop.replaced = [...(replaced ? [time] : []), ...stop.replaced.filter(otherDay)];
}

/** The sides that still need a photo, where `sides` are wanted. A photo that failed is none. */
export function sidesLeft({ photos }, sides) {
  const good = photos.filter(({ count }) => count !== null);
  const unnamed = good.filter(({ side }) => !sides.includes(side)).length;
  return sides.filter((side) => !good.some((photo) => photo.side === side)).slice(unnamed);
}
