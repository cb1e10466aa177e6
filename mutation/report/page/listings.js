// Code as the page shows it: a pass's source, its IR before and after, and a patch.

const LINES_OF_CONTEXT = 3;

const mutantDiff = (mutant) => (mutant.code ?? mutant.diff).length > 0 && element("pre", {}, (mutant.code ?? mutant.diff).join("\n"));

// An excerpt of source, with a bar at each line that ran. A line of the pass's own opens into its mutants, and is open if
// `asked` is one of them. A pipeline's line has its uncaught mutants below it.
function sourceListing(pass, excerpt, asked) {
  const survivor = (mutant) =>
    element(
      "div",
      { class: `survivor ${mutant.verdict}` },
      element("p", {}, verdict(mutant.verdict), " ", named(mutant.name)),
      mutantDiff(mutant),
      element("p", { class: "quiet" }, sentence(mutant.advice)),
    );
  const line = ([number, text, wasRun, survivors, inside]) => {
    const plain = element(
      "span",
      { class: wasRun === null ? "line" : wasRun ? "line run" : "line missing" },
      element("span", { class: "number" }, number),
      element("code", {}, text),
    );
    return [
      inside.length ? lineWithMutants(plain, inside.map((position) => pass.mutants[position]), asked) : plain,
      survivors.map((position) => survivor(pass.mutants[position])),
    ];
  };
  const caption = element("p", { class: "caption name" }, excerpt.file);
  return element("div", { class: "listing source" }, caption, excerpt.lines.map(line));
}

// A changed line, with a mark on the words between the start and the end that it shares with the `other`.
function markedAgainst(text, other) {
  const [words, others] = [text, other].map((line) => line.match(/\w+|\W/gu) ?? []);
  const most = Math.min(words.length, others.length);
  let [start, end] = [0, 0];
  while (start < most && words[start] === others[start]) start++;
  while (start + end < most && words.at(-1 - end) === others.at(-1 - end)) end++;
  const middle = words.slice(start, words.length - end).join("");
  return [words.slice(0, start).join(""), middle !== "" && element("mark", {}, middle), words.slice(words.length - end).join("")];
}

// Two IRs side by side, under their titles.
// Equal lines far from any change are folded away, so that the first change is in view.
function comparison(lines, oldTitle, newTitle) {
  const cell = (text, other, change) => {
    if (text === null) return element("td", { class: "absent" });
    const content = change && text && other ? markedAgainst(text, other) : text || " ";
    return element("td", change ? { class: change } : {}, content);
  };
  const row = ([before, after, differs]) =>
    element("tr", differs ? {} : { class: "equal" }, cell(before, after, differs && "removed"), cell(after, before, differs && "added"));
  const fold = (hidden) => {
    const click = ({ target }) => {
      target.closest(".comparison").focus({ preventScroll: true }); // the button goes, and the arrows should scroll on
      target.closest("tr").replaceWith(...hidden.map(row));
    };
    const button = element("button", { type: "button", click }, `Show ${counted(hidden.length, "equal line")}`);
    return element("tr", { class: "fold" }, element("td", { colspan: 2 }, button));
  };
  const isNear = (n) => lines.slice(Math.max(0, n - LINES_OF_CONTEXT), n + LINES_OF_CONTEXT + 1).some((line) => line[2]);
  const stretches = [];
  lines.forEach((line, n) => {
    if (stretches.at(-1)?.isNear !== isNear(n)) stretches.push({ isNear: isNear(n), lines: [] });
    stretches.at(-1).lines.push(line);
  });
  const rows = stretches.map((part) => (part.isNear || part.lines.length < 3 ? part.lines.map(row) : fold(part.lines)));
  const titles = element("tr", { class: "titles" }, element("th", {}, `− ${oldTitle}`), element("th", {}, `+ ${newTitle}`));
  const table = element("table", {}, titles, rows);
  return element("div", { class: "listing comparison", tabindex: 0, role: "group", "aria-label": "IR" }, table);
}

// A patch in colours, with buttons that copy it.
function patchListing(patch) {
  const kind = (text) => (/^(--- (a\/|\/dev)|\+\+\+ b\/|@@)/.test(text) ? "quiet" : { "+": "added", "-": "removed" }[text[0]] ?? "");
  const line = (text) => element("code", { class: kind(text) }, printable(text.replace(/\r$/, "").replaceAll("\t", "    ")));
  // Every line of a patch starts with a sign or a space, so none can end the here-document.
  const asCommand = `git apply <<'END'\n${patch}END\n`;
  return element(
    "div",
    { class: "patch" },
    element("div", { class: "listing", tabindex: 0, role: "group", "aria-label": "Patch" }, patch.slice(0, -1).split("\n").map(line)),
    element(
      "p",
      { class: "buttons" },
      copyButton(asCommand, "Copy as a command", "To run in the project's root"),
      copyButton(patch, "Copy the patch", "For git apply"),
      quiet("It pins today's behaviour, right or wrong, so read it before you merge it."),
    ),
  );
}
