// Which view is shown, which the address decides, and the keys.

const passLinks = new Map([...byId("pipeline").querySelectorAll("a")].map((a) => [a.firstChild.textContent, a]));
const viewLinks = Object.fromEntries([...byId("views").children].map((link) => [link.dataset.view, link]));
let matrix = null;

// Shows whether a link leads to what is on the screen.
function markCurrent(link, isCurrent) {
  if (isCurrent) link.setAttribute("aria-current", "true");
  else link.removeAttribute("aria-current");
}

// The pass and the mutant that a name means, which may also be a rule's id.
function find(name) {
  const all = data.passes.flatMap((pass) => [pass, ...pass.mutants].map((mutant) => [pass, mutant]));
  return all.find(([, mutant]) => mutant.name === name) ?? all.find(([, mutant]) => mutant.id === name) ?? [];
}

// What to show in place of a pass that has no verdict here: why it did not run, or that there is none of that name.
function notFound(name) {
  if (name === null) return quiet("No pass ran.");
  const reason = new Map(data.notRun).get(name) ?? new Map(data.notRun).get(name.split("@")[0]);
  const why = reason === undefined ? " is no pass or mutant of this result." : ` did not run${reason && `: ${reason}`}.`;
  return element("p", { class: "caution", role: "status" }, named(printable(name)), why);
}

// Shows the pass or the mutant of this name. Without a name, it is the first pass that is not caught.
function showPass(name) {
  const first = data.passes.find((pass) => pass.verdict !== "caught") ?? data.passes[0];
  const [pass, mutant] = name === null ? [first, first] : find(name);
  byId("pass").replaceChildren(pass ? passDetails(pass, mutant) : notFound(name));
  viewLinks.passes.href = pass ? addressOf(pass) : "#passes";
  // The pipeline is one stop for the tab key, however long it is. The arrows move in it.
  for (const [other, link] of passLinks) {
    markCurrent(link, other === pass?.name);
    link.tabIndex = other === (pass ?? first).name ? 0 : -1;
  }
  if (pass) scrollPipelineTo(passLinks.get(pass.name));
  if (mutant !== pass) showAsked(byId("pass").querySelector(".asked"));
  else if (byId("pass").getBoundingClientRect().top < 0) byId("pass").scrollIntoView();
}

// Brings the mutant that the address names into view, and gives it the focus.
function showAsked(details) {
  details.scrollIntoView({ block: details.matches(".has-mutants") ? "start" : "nearest" });
  details.firstChild.focus({ preventScroll: true });
}

// Brings a pass's link to the middle of the pipeline's list, unless it can be seen already.
function scrollPipelineTo(link) {
  if (!link) return;
  const list = byId("pipeline");
  const isAbove = link.offsetTop < list.scrollTop;
  const isBelow = link.offsetTop + link.offsetHeight > list.scrollTop + list.clientHeight;
  if (isAbove || isBelow) list.scrollTop = link.offsetTop - list.clientHeight / 2;
}

// The matrix's filters are part of the address, so that they come back with it.
const FILTERS = { find: "find-tests", passes: "find-passes", show: "least" };

// Sets the filters as the address has them, and draws the matrix if it is new or they have changed.
function showMatrix(address) {
  const changed = Object.entries(FILTERS).filter(([key, id]) => byId(id).value !== (address.get(key) ?? ""));
  for (const [key, id] of changed) byId(id).value = address.get(key) ?? "";
  if (!matrix || changed.length) (matrix ??= new Matrix()).search();
  viewLinks.matrix.href = location.hash;
}

for (const id of Object.values(FILTERS)) {
  byId(id).addEventListener("input", () => {
    const set = Object.entries(FILTERS).map(([key, id]) => [key, byId(id).value]).filter(([, value]) => value);
    viewLinks.matrix.href = set.length ? `#matrix&${new URLSearchParams(set)}` : "#matrix";
    location.replace(viewLinks.matrix.hash);
    matrix.search();
  });
}

// Shows the view that the address names, and moves the focus there if it was on something that is now gone.
function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const view = ["matrix", "tests", "patch", "changes"].find((name) => address.has(name) && viewLinks[name]) ?? "passes";
  const focused = document.activeElement;
  for (const [name, link] of Object.entries(viewLinks)) {
    markCurrent(link, name === view);
    byId(`${name}-view`).hidden = name !== view;
  }
  if (view === "matrix") showMatrix(address);
  if (view === "patch") byId("patch-view").replaceChildren(wholePatch());
  if (view === "passes") {
    showPass(address.get("pass"));
    const isFocusLost = focused.closest("section[hidden]") || !focused.isConnected;
    if (isFocusLost && !byId("pass").contains(document.activeElement)) byId("pass").focus({ preventScroll: true });
  }
}

// Filters the pipeline's list, which has a search field only where it is long.
byId("find-in-pipeline")?.addEventListener("input", ({ target }) => {
  const words = wordsIn(target.value);
  for (const pass of data.passes) {
    const text = `${pass.name} ${pass.text ?? ""}`.toLowerCase();
    passLinks.get(pass.name).parentNode.hidden = !words.every((word) => text.includes(word) || pass.verdict === word);
  }
  const shown = [...passLinks.values()].filter((link) => !link.parentNode.hidden);
  if (shown.length && !shown.some((link) => link.tabIndex === 0)) shown[0].tabIndex = 0;
});

// The item that an arrow, Home or End leads to from the one that has the focus.
function neighbour(items, event) {
  const here = items.indexOf(event.target);
  const there = { ArrowUp: here - 1, ArrowDown: here + 1, Home: 0, End: items.length - 1 }[event.key];
  if (here < 0 || there === undefined) return undefined;
  event.preventDefault();
  return items[there];
}

byId("pipeline").addEventListener("keydown", (event) => {
  const link = neighbour([...passLinks.values()].filter((other) => !other.parentNode.hidden), event);
  if (!link) return;
  link.focus();
  location.replace(link.hash);
  followAddress();
});

byId("pass").addEventListener("keydown", (event) => {
  neighbour([...byId("pass").querySelectorAll(".has-mutants > summary")], event)?.focus();
});

// A link to the mutant that the address names already changes no address, and must still lead there.
byId("pass").addEventListener("click", ({ target }) => {
  if (target.closest("a")?.hash === location.hash) followAddress();
});

byId("grid").addEventListener("keydown", (event) => {
  neighbour([...byId("grid").querySelectorAll("th button")], event)?.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault();
  location.hash = viewLinks.matrix.hash;
  followAddress();
  byId("find-tests").focus();
});

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-copy]")) copy(event.target);
});

byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});

addEventListener("hashchange", followAddress);
followAddress();
