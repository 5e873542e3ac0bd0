// Talking to the server. Every failure is an Error whose message a grower can act on.
const PATIENCE = 20_000;
const UNREACHABLE = "The server cannot be reached. Check the connection and try again.";
const STRANGER = "Something other than trapcount answered, such as a page for signing in. Check the connection and try again.";
const SILENT = "The server did not answer in time. Check the connection and try again.";

/**
 * The server's JSON answer. `body` is an object or FormData.
 *
 * It gives up after `timeout` ms in which nothing moved, so a slow upload goes on and a stalled one
 * ends. `onProgress` gets the share that has been sent. An error has `status` and `field` if the
 * server answered, and the name "AbortError" if `signal` stopped it.
 */
export function request(method, address, body, { timeout = PATIENCE, signal, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
    let timer;
    const fail = (message, about) => {
      reject(Object.assign(new Error(message), about));
      call.abort();
    };
    const cancel = () => fail("Cancelled.", { name: "AbortError" });
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(() => fail(SILENT), timeout);
    };
    if (signal?.aborted) return cancel();
    signal?.addEventListener("abort", cancel);
    call.open(method, address);
    call.responseType = "json";
    call.onprogress = wait;
    call.upload.onprogress = ({ loaded, total }) => {
      wait();
      onProgress?.(loaded / total);
    };
    call.onerror = () => fail(UNREACHABLE);
    call.onload = () => {
      const { status, response } = call;
      // A proxy's or a guest network's own page must not pass for "stored".
      if (status < 300 && status !== 204 && response === null) fail(STRANGER);
      else if (status < 300) resolve(response);
      else fail(response?.detail ?? `The server had a fault (${status}). Try again.`, { ...response, status });
    };
    call.onloadend = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
    };
    const isJson = body !== undefined && !(body instanceof FormData);
    if (isJson) call.setRequestHeader("Content-Type", "application/json");
    wait();
    call.send(isJson ? JSON.stringify(body) : body);
  });
}

/** A time as this device's clock shows it, with its offset: 2026-06-01T09:30:00+02:00. */
export function clockTime(time = new Date()) {
  const ahead = -time.getTimezoneOffset();
  const local = new Date(time.getTime() + ahead * 60_000).toISOString().slice(0, 19);
  const offset = new Date(Math.abs(ahead) * 60_000).toISOString().slice(11, 16);
  return `${local}${ahead < 0 ? "-" : "+"}${offset}`;
}

/** "1 photo", "2 photos". */
export function plural(count, one, many = `${one}s`) {
  return `${count} ${count === 1 ? one : many}`;
}

export const insects = (count) => plural(count, "insect");

/** A wall-clock time such as 2027-01-04T09:30:00 as "4 Jan 2027". */
export function dayText(time) {
  const words = { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
  return new Date(time.slice(0, 10)).toLocaleDateString("en-GB", words);
}

/** The same as "4 Jan 2027, 09:30". */
export const momentText = (time) => `${dayText(time)}, ${time.slice(11, 16)}`;
