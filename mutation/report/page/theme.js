// Light or dark. This runs before the page is painted, so that it never shows in the other theme first.

const THEME_KEY = "passcov-theme";

// Switches to the other theme, and keeps the choice. Choosing the system's own theme makes the page follow it again.
function switchTheme() {
  const { dataset } = document.documentElement;
  const ofSystem = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (dataset.theme || ofSystem) === "dark" ? "light" : "dark";
  dataset.theme = chosen === ofSystem ? "" : chosen;
  try {
    localStorage.setItem(THEME_KEY, dataset.theme);
  } catch {
    // A sandboxed page, as some CI services serve it, has no storage. The choice then lasts until it is reloaded.
  }
}

try {
  document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
} catch {
  // Without storage, the page starts in the system's theme.
}
