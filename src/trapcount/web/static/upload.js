import { insects, request } from "./api.js";

const form = document.querySelector("#upload");
const trap = form.elements.trap;
let queue = Promise.resolve();
let unsent = 0;

function addCard(about) {
  const card = document.querySelector("#result").content.firstElementChild.cloneNode(true);
  card.querySelector(".about").textContent = about;
  document.querySelector("#results").prepend(card);
  return card;
}

function tell(card, heading, note = "") {
  card.querySelector("h2").textContent = heading;
  const text = note.charAt(0).toUpperCase() + note.slice(1);
  Object.assign(card.querySelector(".note"), { textContent: text, hidden: !note });
}

function show(card, photo) {
  if (photo.count === null) tell(card, "Not counted", `${photo.reason}. Take another photo.`);
  else tell(card, insects(photo.count) + (photo.new === null ? "" : `, ${photo.new} new`), photo.question ? `${photo.question} Answer on the trap's page.` : photo.warning);
  Object.assign(card.querySelector("a"), { href: `/review/${photo.id}`, hidden: false });
  const picture = card.querySelector("svg");
  picture.removeAttribute("hidden");
  picture.setAttribute("viewBox", `0 0 ${photo.width} ${photo.height}`);
  picture.querySelector("image").setAttribute("href", `/api/photos/${photo.id}/picture?side=1400`);
  for (const kind of ["old", "new"]) {
    const boxes = photo.detections.filter((box) => (box.new === false) === (kind === "old"));
    const path = boxes.map(({ bbox: [x, y, width, height] }) => `M${x} ${y}h${width}v${height}h${-width}z`);
    picture.querySelector(`.${kind}`).setAttribute("d", path.join(""));
  }
}

function describe(card, photo) {
  const link = Object.assign(document.createElement("a"), {
    href: `/trap?${new URLSearchParams({ name: photo.trap })}`,
    textContent: photo.trap,
  });
  const time = photo.time.slice(0, 16).replace("T", " ");
  const source = photo.time_from === "upload" ? " (the photo has no date, so it is dated now)" : "";
  card.querySelector(".about").replaceChildren(link, ` · ${time}${source}`);
}

async function send(card, fields) {
  const again = card.querySelector("button");
  again.hidden = true;
  tell(card, "Counting…");
  let photo;
  try {
    photo = await request("POST", "/api/photos", fields);
  } catch (error) {
    tell(card, "Not stored", error.message);
    again.hidden = false;
    again.onclick = () => {
      if (form.elements.time.value) fields.set("time", form.elements.time.value);
      enqueue(card, fields);
    };
    return;
  } finally {
    unsent -= 1;
  }
  show(card, photo);
  describe(card, photo);
  document.querySelector("#unknown").hidden = true;
  card.scrollIntoView({ behavior: "smooth" });
}

function enqueue(card, fields) {
  unsent += 1;
  queue = queue.then(() => send(card, fields));
}

for (const input of document.querySelectorAll("#camera, #files")) {
  input.addEventListener("click", (event) => form.reportValidity() || event.preventDefault());
  input.addEventListener("change", () => {
    for (const file of [...input.files].sort((a, b) => a.lastModified - b.lastModified)) {
      const fields = new FormData(form);
      fields.set("photo", file);
      enqueue(addCard(file.name), fields);
      form.elements.new_card.checked = false;
    }
    input.value = form.elements.time.value = "";
  });
}

document.querySelector("#label").addEventListener("change", async ({ target }) => {
  const fields = new FormData();
  fields.set("photo", target.files[0]);
  target.value = "";
  try {
    trap.value = (await request("POST", "/api/label", fields)).trap;
  } catch (error) {
    tell(addCard(""), "No label read", error.message);
  }
});

trap.addEventListener("input", () => {
  const key = (name) => name.trim().replace(/\s+/g, " ").toLowerCase();
  const known = [...trap.list.options].some((option) => key(option.value) === key(trap.value));
  document.querySelector("#unknown").hidden = known || !trap.value;
});
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
