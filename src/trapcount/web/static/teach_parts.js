// What the teaching page shows: insects in sections, and how far each name can be trusted.
import { dayText, plural } from "./api.js";
import { element } from "./notices.js";

export const [ELSE, NOT_AN_INSECT] = ["something else", "not an insect"];
const VERDICTS = { good: ["Good", "good"], fair: ["Fair", "warn"], poor: ["Poor", "alarm"], "too few": ["Too few to tell", ""] };

export function nameOf({ name, given }) {
  if (!name) return "Not named";
  return `${name}, ${given ? "named by you" : "suggested"}`;
}

export function factsOf({ trap, day, length_mm, length_px }) {
  const length = length_mm ? `${length_mm.toFixed(1)} mm` : plural(length_px, "pixel");
  return `${trap}, ${dayText(day)}, ${length} long`;
}

function tile(insect, index) {
  const { name, given, picture } = insect;
  const short = { [ELSE]: "other", [NOT_AN_INSECT]: "no insect" }[name] ?? name;
  const words = element("span", {}, short);
  const tag = name && element("span", { className: `tag ${given ? "given" : "suggested"}` }, given && "✓\u00a0", words, !given && "?");
  const title = `${nameOf(insect)}. ${factsOf(insect)}`;
  const about = { className: "insect", role: "option", ariaSelected: "false", ariaLabel: title, tabIndex: index ? -1 : 0 };
  const made = element("div", { ...about, title, insect }, element("img", { src: picture, alt: "" }), tag);
  made.dataset.id = insect.id;
  return made;
}

function headingOf({ kind, group, insects }, view) {
  if (kind === "like") return "The most alike come first";
  if (kind === "group") return `Group ${group + 1}`;
  if (view !== "next") return "Name these next: they teach the most";
  return insects[0].name ? `Are these ${insects[0].name}?` : "Unlike your examples";
}

/** `whole` is the address of all of its group, if there is more of it. */
export function section(part, view, whole) {
  const heading = headingOf(part, view);
  const box = element("div", { className: "insects", role: "listbox", ariaMultiSelectable: "true", ariaLabel: heading });
  box.append(...part.insects.map(tile));
  const all = whole && element("a", { className: "button quiet", href: whole }, `Show all ${part.size}`);
  const select = element("button", { className: "quiet select" }, "Select these");
  const offered = part.kind === "next" && view !== "next";
  return element("section", { className: offered ? "card next" : "card" }, element("header", {}, element("h2", {}, heading), all, select), box);
}

export function trustItem({ name, role, given, others, counted, trust }, counting) {
  const small = (words) => words && element("p", { className: "small" }, words);
  const [verdict, tone] = VERDICTS[trust?.verdict ?? "too few"];
  const link = element("a", { href: `?${new URLSearchParams({ view: "all", name })}` }, element("b", {}, name));
  const title = element("span", {}, link, role === "beneficial" && element("span", { className: "small" }, " beneficial"));
  const more = name === NOT_AN_INSECT ? "left out" : name === ELSE ? "without a name" : "counted";
  const confused = trust?.confused_with.slice(0, 2).map(([other]) => other);
  const waits = counting && !counted && name !== ELSE;
  return element(
    "li",
    {},
    element("header", {}, title, element("span", { className: `badge ${tone}` }, verdict)),
    element("p", {}, `${given} named by you, ${others} more ${more}`),
    small(trust?.right && `Right: ${trust.right.text}`),
    small(trust?.found && `Found: ${trust.found.text}`),
    small(confused?.length > 0 && `Confused with ${confused.join(" and ")}.`),
    small(waits ? "Suggestions count once it has 5 examples, and other names have 5 too." : trust?.advice),
    small(trust?.fine_tune && "Fine-tuning would probably do better."),
  );
}
