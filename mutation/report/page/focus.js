// Keeps the keyboard's place as links and Back change what is shown.

// For each entry of the browser's history, what had the focus when the reader left it.
const focusLeftIn = new Map();
let currentEntry = null;

const canBeSeen = (node) => node.isConnected && node.checkVisibility();

// Notes the focus for the entry that the reader leaves. Returns the one noted for the entry that they come back to, if any.
function enterHistoryEntry() {
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  if (history.state.entry === currentEntry) return undefined;
  focusLeftIn.set(currentEntry, document.activeElement);
  currentEntry = history.state.entry;
  return focusLeftIn.get(currentEntry);
}

// What stands today for an element that had the focus: itself, or the same link where the view has been drawn anew.
function successorOf(node, view) {
  const current = byId("pipeline").querySelector("[aria-current]");
  if (node.matches("#pipeline li a") && current && canBeSeen(current)) return current;
  if (canBeSeen(node)) return node;
  return [...view.querySelectorAll("a")].find((link) => link.hash === node.hash && canBeSeen(link));
}

// After Back, gives the focus to what had it `earlier`. Otherwise it moves to the `view` if what was `focused` is gone.
function settleFocus(view, focused, earlier) {
  const successor = earlier && earlier !== document.body && successorOf(earlier, view);
  if (successor) successor.focus();
  else if (!canBeSeen(focused) && !view.contains(document.activeElement)) view.focus({ preventScroll: true });
}
