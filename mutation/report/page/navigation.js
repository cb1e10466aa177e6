// Which view is shown, which the address decides, and the keys.

const viewLinks = Object.fromEntries([...byId("views").children].map((link) => [link.dataset.view, link]));
let matrix = null;
let shownMutant = null;

// Changes the address, without a step for Back and without drawing anything.
const replaceAddress = (hash) => history.replaceState(history.state, "", hash);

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

// Shows the pass or the mutant of this name. Without a name, it is the first listed pass that is not caught.
function showPass(name) {
  const listed = data.passes.filter(isListed);
  const first = listed.find((pass) => pass.verdict !== "caught") ?? listed[0] ?? data.passes[0];
  const [pass, mutant] = name === null ? [first, first] : find(name);
  // A pass that is there already keeps what the reader has opened in it.
  if (!pass || pass !== mutant || pass !== shownMutant) byId("pass").replaceChildren(pass ? passDetails(pass, mutant) : notFound(name));
  shownMutant = mutant;
  for (const [other, link] of passLinks) markCurrent(link, other === pass?.name);
  updateListLinks();
  if (pass) scrollPipelineTo(passLinks.get(pass.name));
  if (mutant !== pass) showAsked(byId("pass").querySelector(".asked"));
  else if (byId("pass").getBoundingClientRect().top < 0) byId("pass").scrollIntoView();
}

// Puts the list's filter into every link that stays in this view, and makes the list one stop for the tab key.
function updateListLinks() {
  const current = byId("pipeline").querySelector("[aria-current]");
  const links = [...passLinks.values()];
  const listed = links.filter((link) => !link.parentNode.hidden);
  const stop = listed.includes(current) ? current : listed[0];
  for (const link of links) link.tabIndex = link === stop ? 0 : -1;
  const filter = listFilter();
  for (const link of [...listed, ...byId("pass").querySelectorAll('a[href^="#pass="]')]) keepFilterIn(link, filter);
  viewLinks.passes.href = `${current?.hash.split("&")[0] ?? "#passes"}${filter}`;
}

// Makes a link to a pass or a mutant end in this filter.
function keepFilterIn(link, filter) {
  const address = link.getAttribute("href");
  const filtered = address.split("&")[0] + filter;
  if (filtered !== address) link.setAttribute("href", filtered);
}

// Brings the mutant that the address names into view, and gives it the focus.
function showAsked(details) {
  details.scrollIntoView({ block: details.matches(".has-mutants") ? "start" : "nearest" });
  details.firstChild.focus({ preventScroll: true });
}

// Brings a pass's link to the middle of the pipeline's list, unless it can be seen already.
function scrollPipelineTo(link) {
  if (!link || link.parentNode.hidden) return;
  const list = byId("listed-passes");
  const isAbove = link.offsetTop < list.scrollTop + (link.closest("ol").previousElementSibling?.offsetHeight ?? 0);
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
    replaceAddress(viewLinks.matrix.hash);
    matrix.search();
  });
}

// Shows the view that the address names, and sees to it that the focus is not lost.
function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const view = ["matrix", "tests", "patch", "changes"].find((name) => address.has(name) && viewLinks[name]) ?? "passes";
  const focused = document.activeElement;
  const focusedEarlier = enterHistoryEntry();
  for (const [name, link] of Object.entries(viewLinks)) {
    markCurrent(link, name === view);
    byId(`${name}-view`).hidden = name !== view;
  }
  if (view === "matrix") showMatrix(address);
  if (view === "patch") byId("patch-view").replaceChildren(wholePatch());
  if (view === "passes") {
    filterListAs(address);
    showPass(address.get("pass"));
  }
  settleFocus(byId(view === "passes" ? "pass" : `${view}-view`), focused, focusedEarlier);
}

// Filters the list as its controls say, and puts that into the address. A pass that the reader has chosen stays.
function followListControls() {
  const name = new URLSearchParams(location.hash.slice(1)).get("pass");
  replaceAddress(`${name === null ? "#passes" : addressOf({ name })}${listFilter()}`);
  filterList();
  if (name === null) showPass(null);
  else updateListLinks();
}

for (const control of listControls) control.addEventListener("input", followListControls);

byId("clear")?.addEventListener("click", () => {
  for (const control of listControls) control.value = "";
  followListControls();
  listControls[0].focus();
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
  replaceAddress(link.hash);
  followAddress();
});

byId("pass").addEventListener("keydown", (event) => {
  neighbour([...byId("pass").querySelectorAll(".has-mutants > summary")], event)?.focus();
});

// A link to the mutant that the address names already changes no address, and must still lead there.
byId("pass").addEventListener("click", ({ target }) => {
  const link = target.closest('a[href^="#pass="]');
  if (link) keepFilterIn(link, listFilter()); // "Show more" may have made it since the filter was set
  if (link?.hash === location.hash) followAddress();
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

byId("theme").addEventListener("click", switchTheme);

addEventListener("hashchange", followAddress);
followAddress();
