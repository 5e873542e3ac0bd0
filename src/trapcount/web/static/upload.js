// The form for adding photos. What it says is fixed in each photo as that is added, and then reset.
import { request } from "./api.js";
import { formData } from "./forms.js";
import { outbox } from "./outbox.js";
import { addPhotos, countText } from "./photos.js";
import { clearCounted, placeNamed } from "./upload_list.js";

const form = document.querySelector("#upload");
const { of, trap, side, new_card: newCard, default_time: date } = form.elements;
const hint = document.querySelector("#trap-hint");
const preview = document.querySelector("#preview");
/** The photo of a label that has not been read yet. Photos carry it along, for the server to read. */
let label;
let previewed;

function showChoice(note = "") {
  const one = of.value === "one";
  Object.assign(document.querySelector("#one"), { hidden: !one, disabled: !one });
  document.querySelector("#several").hidden = one;
  trap.required = !label;
  hint.textContent = note || (trap.value && placeNamed(trap.value).trap ? "This makes a new trap." : "");
}

function resetCard() {
  side[0].checked = true;
  newCard.checked = false;
}

function chooseTrap(name, labelPhoto, note) {
  label = labelPhoto;
  if (trap.value !== name) trap.value = name;
  resetCard();
  showChoice(note);
}

/** So that a reload does not bring back the trap that the page was opened for. */
function keepInAddress() {
  history.replaceState(null, "", trap.value ? `?${new URLSearchParams({ trap: trap.value })}` : "/upload");
}

async function readLabel({ target }) {
  const [photo] = target.files;
  if (!photo) return;
  target.value = "";
  chooseTrap("", photo, "Reading the label. You can take its trap's photos now.");
  keepInAddress();
  const answer = await request("POST", "/api/label", formData({ photo })).catch((error) => error);
  if (label !== photo) return;
  if (answer.status < 500) return chooseTrap("", undefined, answer.message);
  if (!answer.trap) return showChoice("The label is read later, with its trap's photos. You can take them now.");
  [label, trap.value] = [undefined, answer.trap];
  showChoice();
  keepInAddress();
}

function place() {
  const dated = date.value && { default_time: date.value };
  if (of.value !== "one") return { about: "To be sorted", fields: { ...dated, unsorted: true } };
  const fields = { ...dated, side: side.value || null, new_card: newCard.checked };
  if (label) return { about: "The trap on the label", fields, label };
  return { about: trap.value, fields: { ...fields, ...placeNamed(trap.value) } };
}

function added({ target }) {
  const number = target.files.length;
  if (number > 1) clearCounted();
  preview.hidden = true;
  previewed = number === 1 ? target.files[0].name : undefined;
  addPhotos(target, place());
  resetCard();
  date.value = "";
  document.querySelector("#sent header").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function showBoxes(photo) {
  const picture = preview.querySelector("svg");
  preview.querySelector("h2").textContent = `${photo.trap}: ${countText(photo)}${photo.new === null ? "" : `, ${photo.new} new`}`;
  preview.querySelector(".key").hidden = photo.new === null;
  picture.setAttribute("viewBox", `0 0 ${photo.width} ${photo.height}`);
  picture.querySelector("image").setAttribute("href", `/api/photos/${photo.id}/picture?side=1400`);
  for (const kind of ["old", "new"]) {
    const boxes = photo.detections.filter((box) => (box.new === false) === (kind === "old"));
    const path = boxes.map(({ bbox: [x, y, width, height] }) => `M${x} ${y}h${width}v${height}h${-width}z`);
    picture.querySelector(`.${kind}`).setAttribute("d", path.join(""));
  }
  preview.hidden = false;
}

outbox.addEventListener("sent", ({ detail: { item, answer } }) => {
  if (!answer) return;
  if (!answer.trap) document.querySelector("#to-sort").hidden = false;
  else if (item.name === previewed && answer.count !== null) showBoxes(answer);
  if (item.fields.trap === trap.value) hint.textContent = "";
});
for (const input of document.querySelectorAll("#camera, #files")) {
  input.addEventListener("click", (event) => form.reportValidity() || event.preventDefault());
  input.addEventListener("change", added);
}
document.querySelector("#label").addEventListener("change", readLabel);
trap.addEventListener("input", () => chooseTrap(trap.value));
trap.addEventListener("change", keepInAddress);
for (const choice of of) choice.addEventListener("change", () => showChoice());
form.addEventListener("submit", (event) => event.preventDefault());
showChoice();
