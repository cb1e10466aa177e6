// Which view is shown, which the address decides, and the keys.

const passLinks = new Map([...byId("pipeline").querySelectorAll("a")].map((a) => [a.firstChild.textContent, a]));
let matrix = null;
let shownPass = null;

function mark(link, isCurrent) {
  if (isCurrent) link.setAttribute("aria-current", "true");
  else link.removeAttribute("aria-current");
}

function showPass(pass) {
  if (pass === shownPass) return;
  shownPass = pass;
  byId("pass").replaceChildren(pass ? passDetails(pass) : quiet("No pass ran."));
  // The pipeline is one stop for the tab key, however long it is. The arrows move in it.
  for (const [name, link] of passLinks) {
    mark(link, name === pass.name);
    link.tabIndex = name === pass.name ? 0 : -1;
  }
  const [list, link] = [byId("pipeline"), passLinks.get(pass?.name)];
  if (link && (link.offsetTop < list.scrollTop || link.offsetTop + link.offsetHeight > list.scrollTop + list.clientHeight)) {
    list.scrollTop = link.offsetTop - list.clientHeight / 2;
  }
  if (byId("pass").getBoundingClientRect().top < 0) byId("pass").scrollIntoView();
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const view = ["matrix", "tests", "changes"].find((name) => address.has(name) && byId(`${name}-view`)) ?? "passes";
  const focused = document.activeElement;
  for (const link of byId("views").children) {
    mark(link, link.hash === `#${view}`);
    byId(`${link.hash.slice(1)}-view`).hidden = link.hash !== `#${view}`;
  }
  if (view === "matrix") matrix ??= new Matrix();
  if (view === "passes") {
    const asked = data.passes.find((pass) => pass.name === address.get("pass"));
    showPass(asked ?? shownPass ?? data.passes.find((pass) => pass.verdict !== "caught") ?? data.passes[0]);
    if (focused.closest("section[hidden]")) byId("pass").focus({ preventScroll: true });
  }
}

// The item that an arrow, Home or End leads to from the one that has the focus.
function neighbour(items, event) {
  const here = items.indexOf(event.target);
  const there = { ArrowUp: here - 1, ArrowDown: here + 1, Home: 0, End: items.length - 1 }[event.key];
  if (here < 0 || there === undefined) return undefined;
  event.preventDefault();
  return items[there];
}

byId("pipeline").addEventListener("keydown", (event) => {
  const link = neighbour([...passLinks.values()], event);
  if (!link) return;
  link.focus();
  location.replace(link.hash);
  followAddress();
});

byId("grid").addEventListener("keydown", (event) => {
  neighbour([...byId("grid").querySelectorAll("th button")], event)?.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault();
  location.hash = "matrix";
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
