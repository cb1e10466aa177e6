// The result, and the parts that the views are built from. Text only ever enters the page as a text node.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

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

function counted(number, noun) {
  const ending = number === 1 ? "" : noun.endsWith("s") ? "es" : "s";
  return `${number.toLocaleString("en")} ${noun}${ending}`;
}

const quiet = (text) => element("span", { class: "quiet" }, text);
const tag = (text) => element("span", { class: "tag" }, text);
const named = (text) => element("span", { class: "name" }, text);
const verdict = (word) => element("span", { class: `verdict ${word}` }, word);
const sentence = (text) => text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));

const heading = (title, note = "") => element("h3", {}, title, " ", quiet(note));
const wordsIn = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
const addressOf = (mutant) => `#pass=${encodeURIComponent(mutant.name)}`;
const passLink = (mutant, attributes = {}) => element("a", { class: "name", href: addressOf(mutant), ...attributes }, mutant.name);

// Each test's file. The tests are sorted by it.
const fileOf = data.files.flatMap((file) => Array(file.size).fill(file));
const nameInFile = (test) => data.tests[test].slice(fileOf[test].name.length).replace(/^(::| :: |\/)/, "") || data.tests[test];

// What is copied is the text itself. What is shown has its control characters spelt out.
const printable = (text) => text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
const copyButton = (text, label, title) => element("button", { type: "button", "data-copy": text, title }, label);

function command(text) {
  return element("div", { class: "command" }, element("code", {}, printable(text)), copyButton(text, "Copy", "Copy the command"));
}

const replayCommand = (mutant, ending) => (ending === null ? null : command(mutant.commandStart + data.commandEndings[ending]));

// Its content is only made when it is first opened.
function folded(summary, makeContent, attributes = {}) {
  const details = element("details", attributes, element("summary", {}, summary));
  const fill = () => details.children.length === 1 && details.append(element("div", {}, makeContent()));
  details.firstChild.addEventListener("click", fill);
  return details;
}

// Fills `container` with the first items, and returns a button for the next ones, so that no list makes the page slow.
function inBatches(container, items, render, size, first = size) {
  let shown = 0;
  const button = element("button", { type: "button", class: "more" });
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

function longList(items, render, first) {
  const list = element("ul", { class: "rows" });
  return [list, inBatches(list, items, (item) => element("li", {}, render(item)), 200, first)];
}

// `render` gets an item and the name of its test. Many are folded by file.
function testList(items, testOf, render, first) {
  if (items.length <= 10) return longList(items, (item) => render(item, data.tests[testOf(item)]), first);
  const inFile = (members) => longList(members, (item) => render(item, nameInFile(testOf(item))), 10);
  const file = ([{ name }, members]) => folded([named(name), " ", quiet(counted(members.length, "test"))], () => inFile(members), { class: "file" });
  return longList([...Map.groupBy(items, (item) => fileOf[testOf(item)])], file, 10);
}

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
