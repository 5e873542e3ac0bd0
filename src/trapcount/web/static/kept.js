// What this device keeps through a reload or a restart. All of it works over plain HTTP, where
// browsers withhold service workers, locks and the cache.
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("trapcount", 1);
  opening.onupgradeneeded = () => ["items", "files"].forEach((name) => opening.result.createObjectStore(name));
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/** Do `work` on the outbox's items and their files, all or nothing. It may return a request. */
export async function inDatabase(mode, work) {
  const transaction = (await database).transaction(["items", "files"], mode, { durability: "strict" });
  const asked = work(transaction.objectStore("items"), transaction.objectStore("files"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(asked?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** A small value that is good to have again, but may be lost. */
export function recalled(name) {
  try {
    return JSON.parse(localStorage.getItem(name));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(name, JSON.stringify(value));
  } catch {
    // The device is full, or keeps nothing.
  }
}
