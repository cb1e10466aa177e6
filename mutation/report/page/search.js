// Finds passes and rules by name, verdict, place or source, and filters the list of them.

const VERDICTS = ["caught", "missed", "never-fired", "never-called", "unknown"];
const passLinks = new Map([...byId("pipeline").querySelectorAll("li a")].map((a) => [a.firstChild.textContent, a]));
const searchTexts = new Map();

// Text without its spaces, capitals and kind of quotes, in which code can be found however it was formatted.
const squeezed = (text) => text.toLowerCase().replace(/\s+/g, "").replaceAll('"', "'");

// All in which a search looks for a pass. It is made at the first search, which most readers never start.
function searchText(pass) {
  if (!searchTexts.has(pass)) {
    const sources = pass.source.map((excerpt) => excerpt.lines.map(([, text]) => text).join(""));
    const parts = [pass.name, pass.id, pass.where, pass.text, pass.madeWith, ...(pass.isRule ? sources : [])];
    searchTexts.set(pass, parts.filter(Boolean).map(squeezed).join("\n"));
  }
  return searchTexts.get(pass);
}

// The passes that a search finds: those that have its text in one piece, or if none does, those with all of its words.
// The words of `x * 0` are in nearly every rule, and so the piece comes first. A verdict among the words must be theirs.
function passesFound(search) {
  const verdicts = wordsIn(search).filter((word) => VERDICTS.includes(word));
  const words = wordsIn(search).filter((word) => !VERDICTS.includes(word)).map(squeezed);
  const hasVerdict = (pass) => verdicts.every((word) => pass.verdict === word || pass.name.toLowerCase().includes(word));
  const candidates = data.passes.filter(hasVerdict);
  if (!words.length) return candidates;
  const inOnePiece = candidates.filter((pass) => searchText(pass).includes(words.join("")));
  return inOnePiece.length ? inOnePiece : candidates.filter((pass) => words.every((word) => searchText(pass).includes(word)));
}

// The controls above the list, each under its key in the address. A short list has none.
const listControls = [...byId("pipeline").querySelectorAll("[name]")];

// What the controls are set to, as the end of an address, such as "&find=cast&show=gaps".
function listFilter() {
  const set = listControls.filter((control) => control.value).map((control) => [control.name, control.value]);
  return set.length ? `&${new URLSearchParams(set)}` : "";
}

// Sets the controls as the address has them, and filters the list if that has changed any.
function filterListAs(address) {
  const before = listFilter();
  for (const control of listControls) {
    control.value = address.get(control.name) ?? "";
    if (control.selectedIndex < 0) control.value = ""; // the link is to another result, which had other tables
  }
  if (listFilter() !== before) filterList();
}

// Hides the rows that the controls rule out, and says how many are left.
function filterList() {
  const filter = new URLSearchParams(listFilter());
  const isWanted = { gaps: (pass) => pass.hasGap, unknown: (pass) => pass.verdict === "unknown" }[filter.get("show")] ?? (() => true);
  const isInGroup = (pass) => !filter.has("in") || passLinks.get(pass.name).closest("ol").dataset.group === filter.get("in");
  const found = passesFound(filter.get("find") ?? "").filter(isWanted).filter(isInGroup);
  const rows = new Set(found.map((pass) => passLinks.get(pass.name).parentNode));
  for (const list of byId("pipeline").querySelectorAll("ol")) {
    for (const row of list.children) row.hidden = filter.size > 0 && !rows.has(row);
    list.parentNode.hidden = [...list.children].every((row) => row.hidden);
  }
  const summary = found.length ? `${found.length.toLocaleString("en")} of ${countedPasses(data.passes.length)}` : `No ${data.noun.one} matches.`;
  byId("found").textContent = filter.size ? summary : "";
  byId("clear").hidden = !filter.size;
}

const isListed = (pass) => !passLinks.get(pass.name).parentNode.hidden;
