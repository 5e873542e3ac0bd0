// Saving a photo's boxes. Editing goes on meanwhile, and a save may be sent again at any time.
import { request } from "./api.js";
import { alike } from "./merge.js";

const SLOW = 3000; // milliseconds after which a save can be tried again
const MOST_ROUNDS = 3;

export class Saver {
  /** "idle", "saving", "slow" or "failed". */
  state = "idle";
  #unanswered = []; // lists that were sent, and may or may not have been stored
  #current = null;

  constructor(editor, address) {
    Object.assign(this, { editor, address });
  }

  /** Resolves to "saved", to "merged" if the person must look first, or to null if another save took over. */
  async save() {
    if (this.state === "saving") return null;
    this.#current?.abort();
    const { signal } = (this.#current = new AbortController());
    const slow = setTimeout(() => this.#become("slow"), SLOW);
    this.#become("saving");
    try {
      const outcome = await this.#send(signal, MOST_ROUNDS);
      this.#become("idle");
      return outcome;
    } catch (error) {
      if (signal.aborted) return null;
      this.#become("failed");
      throw error;
    } finally {
      clearTimeout(slow);
    }
  }

  #become(state) {
    this.state = state;
    this.editor.refresh();
  }

  async #send(signal, rounds) {
    const { list, saved, revision } = this.editor.boxes;
    const detections = list.map((box) => ({ bbox: box.bbox, class: box.class }));
    const earlier = this.#unanswered;
    this.#unanswered = [list, ...earlier];
    try {
      this.#take(await request("PUT", `${this.address}/detections`, { revision, detections }, { signal }), list);
      return "saved";
    } catch (error) {
      if (error.status !== 409 || !rounds) throw error;
    }
    this.#unanswered = earlier;
    const photo = await request("GET", this.address, undefined, { signal });
    this.#take(photo, earlier.find((sent) => alike(sent, photo.detections)) ?? saved);
    const { clashes, unseen } = this.editor.boxes;
    return clashes.length || unseen ? "merged" : this.#send(signal, rounds - 1);
  }

  #take(photo, base) {
    this.#unanswered = [];
    Object.assign(this.editor, { photo, boxes: this.editor.boxes.rebasedOn(photo, base) });
  }
}
