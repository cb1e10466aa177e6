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

function passLink(pass, attributes = {}) {
  return element("a", { class: "name", href: `#pass=${encodeURIComponent(pass.name)}`, ...attributes }, pass.name);
}

// What is copied is the command itself. What is shown has its control characters spelt out.
function replayCommand(mutant, ending) {
  if (ending === null) return null;
  const command = mutant.commandStart + data.commandEndings[ending];
  const shown = command.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
  const button = element("button", { type: "button", "data-copy": command, title: "Copy the command" }, "Copy");
  return element("div", { class: "command" }, element("code", {}, shown), button);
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
