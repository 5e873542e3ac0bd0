// A form with data-api is sent there as JSON, and the page is then loaded again.
import { request } from "./api.js";

for (const form of document.querySelectorAll("form[data-api]")) {
  const note = Object.assign(document.createElement("p"), { className: "note alarm", role: "alert" });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const fields = [...form.querySelectorAll("[name]")].map(({ name, type, value }) => [
      name,
      type === "number" && value === "" ? null : value,
    ]);
    try {
      await request(form.dataset.method ?? "POST", form.dataset.api, Object.fromEntries(fields));
      location.reload();
    } catch (error) {
      note.textContent = error.message;
      form.append(note);
    }
  });
}
