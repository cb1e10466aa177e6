// The result, and the parts that the views are built from. Text only ever enters the page as a text node.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

// Makes an element. An attribute that is a function listens to the event of that name.
// Children may be nested lists; null and false among them are left out.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child !== null && child !== false) node.append(child);
  return node;
}

// Such as "1 test" or "2 passes".
function counted(number, noun) {
  const ending = number === 1 ? "" : noun.endsWith("s") ? "es" : "s";
  return `${number.toLocaleString("en")} ${noun}${ending}`;
}

// Such as "2 passes" or "128 rules", whichever this result has.
const countedPasses = (number) => `${number.toLocaleString("en")} ${number === 1 ? data.noun.one : data.noun.many}`;

const quiet = (text) => element("span", { class: "quiet" }, text);
const tag = (text) => element("span", { class: "tag" }, text);
const named = (text) => element("span", { class: "name" }, text);
const verdict = (word) => element("span", { class: `verdict ${word}` }, word);
// Gives a capital to the first word, unless that looks like a name.
const sentence = (text) => text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));

const heading = (title, note = "") => element("h3", {}, title, " ", quiet(note));
const wordsIn = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
const addressOf = (mutant) => `#pass=${encodeURIComponent(mutant.name)}`;
const passLink = (mutant, attributes = {}) => element("a", { class: "name", href: addressOf(mutant), ...attributes }, mutant.name);

// A rule's source, after the values that tell it from the others of its loop. Null for a pass whose name says it all.
function ruleText({ text, madeWith }) {
  if (!text && !madeWith) return null;
  return element("code", { class: "rule" }, madeWith ? [element("b", {}, madeWith), " "] : null, text ?? null);
}

// A test is named by its position in `data.tests`, which is sorted by file. This is the file at each position.
const fileOf = data.files.flatMap((file) => Array(file.size).fill(file));
// A test's id without its file, for where a heading has that.
const nameInFile = (test) => data.tests[test].slice(fileOf[test].name.length).replace(/^(::| :: |\/)/, "") || data.tests[test];

// What is copied is the text itself. What is shown has its control characters spelt out.
const printable = (text) => text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
const copyButton = (text, label, title) => element("button", { type: "button", "data-copy": text, title }, label);

// A shell command, with a button that copies it.
function command(text) {
  return element("div", { class: "command" }, element("code", {}, printable(text)), copyButton(text, "Copy", "Copy the command"));
}

// The command that replays a catch, whose `ending` is a position in `data.commandEndings`, or null if it has none.
const replayCommand = (mutant, ending) => (ending === null ? null : command(mutant.commandStart + data.commandEndings[ending]));

// A section that opens on a click. Its content is only made when it is first opened.
function folded(summary, makeContent, attributes = {}) {
  const details = element("details", attributes, element("summary", {}, summary));
  const fill = () => details.children.length === 1 && details.append(element("div", {}, makeContent()));
  details.firstChild.addEventListener("click", fill);
  if (details.open) fill();
  return details;
}

// Fills `container` with the first items, and returns a button for the next ones, so that no list makes the page slow.
function inBatches(container, items, render, size, first = size) {
  let shown = 0;
  const button = element("button", { type: "button", class: "more" });
  // Adds so many more items, and returns their elements.
  function show(number) {
    const nodes = items.slice(shown, shown + number).map(render);
    container.append(...nodes);
    shown += nodes.length;
    button.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    button.hidden = shown === items.length;
    return nodes;
  }
  button.addEventListener("click", () => {
    const [next] = show(size);
    const target = next.querySelector("button, summary") ?? Object.assign(next, { tabIndex: -1 });
    target.focus();
  });
  show(first);
  return button;
}

// A list that shows its `first` items, and a button for more.
function longList(items, render, first) {
  const list = element("ul", { class: "rows" });
  return [list, inBatches(list, items, (item) => element("li", {}, render(item)), 200, first)];
}

// A list of items that each belong to a test, folded by file if they are many. `render` gets an item and its test's name.
function testList(items, testOf, render, first) {
  if (items.length <= 10) return longList(items, (item) => render(item, data.tests[testOf(item)]), first);
  const inFile = (members) => longList(members, (item) => render(item, nameInFile(testOf(item))), 10);
  const file = ([{ name }, members]) => folded([named(name), " ", quiet(counted(members.length, "test"))], () => inFile(members), { class: "file" });
  return longList([...Map.groupBy(items, (item) => fileOf[testOf(item)])], file, 10);
}

// Puts a copy button's text on the clipboard, and says so on the button for a moment.
async function copy(button) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    prompt("Copy this:", button.dataset.copy);
  }
  setTimeout(() => (button.textContent = label), 1500);
}
