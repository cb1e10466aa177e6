// The matrix: a column for each pass, and a row for each file, which opens into a row for each of its tests.

const [CALLS, FIRES, CATCHES] = [1, 2, 3];
const MARKS = [null, ["calls", "called"], ["fires", "fired"], ["catches", "caught"]];
const CELLS_AT_A_TIME = 6000;
const FEW_TESTS = 40;

// The folder that all these files are in, which the heading names once.
function sharedFolder(files) {
  let folder = (files[0] ?? "").replace(/[^/]*$/, "");
  while (!files.every((file) => file.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

class Matrix {
  constructor() {
    // For each test, the strongest thing that it does to each pass.
    this.levels = data.tests.map(() => new Map());
    for (const pass of data.passes) {
      for (const test of pass.called ?? []) this.levels[test].set(pass, CALLS);
      for (const test of pass.fired ?? []) this.levels[test].set(pass, FIRES);
      for (const [test] of pass.catches) this.levels[test].set(pass, CATCHES);
    }
    this.folder = sharedFolder(data.files.map((file) => file.name));
    this.lowerCase = data.tests.map((test) => test.toLowerCase());
    this.flaws = new Map([...data.red.map((test) => [test, "red"]), ...data.flaky.map((test) => [test, "flaky"])]);
    for (const id of ["find-tests", "find-passes", "least"]) byId(id).addEventListener("input", () => this.search());
    this.search();
  }

  search() {
    const wordsIn = (id) => byId(id).value.toLowerCase().split(/\s+/).filter(Boolean);
    const [testWords, passWords] = [wordsIn("find-tests"), wordsIn("find-passes")];
    const least = Number(byId("least").value);
    this.passes = data.passes.filter((pass) =>
      passWords.every((word) => pass.name.toLowerCase().includes(word) || pass.verdict === word),
    );
    const columns = new Set(this.passes);
    const matches = (test) =>
      testWords.every((word) => this.lowerCase[test].includes(word)) &&
      (!least || [...this.levels[test]].some(([pass, level]) => level >= least && columns.has(pass)));

    let next = 0;
    const everyFile = data.files.map(({ name, size }) => ({ name, tests: Array.from({ length: size }, () => next++) }));
    this.files = everyFile.map((file) => ({ ...file, tests: file.tests.filter(matches) })).filter((f) => f.tests.length);
    const total = this.files.reduce((sum, file) => sum + file.tests.length, 0);
    for (const file of this.files) file.isOpen = total <= FEW_TESTS || this.files.length === 1;
    byId("matches").textContent =
      `${counted(total, "test")} in ${counted(this.files.length, "file")}, against ${counted(columns.size, "pass")}.` +
      (total ? " A file's row has the strongest mark among its tests." : "");
    this.draw();
  }

  draw(atLeast = 0) {
    const rows = this.files.flatMap((file) => [{ file }, ...(file.isOpen ? file.tests.map((test) => ({ file, test })) : [])]);
    const render = ({ file, test }) => (test === undefined ? this.fileRow(file) : this.testRow(file, test));
    const size = Math.max(20, Math.min(300, Math.floor(CELLS_AT_A_TIME / (this.passes.length + 1))));
    const body = element("tbody", {});
    const more = inBatches(body, rows, render, size, atLeast + size);
    const column = (pass) =>
      element(
        "th",
        { scope: "col", title: `${pass.name}: ${pass.verdict}` },
        passLink(pass, { tabindex: -1 }),
        element("span", { class: `sign ${pass.verdict}` }),
      );
    const corner = element("th", { scope: "col" }, this.folder ? ["Tests in ", named(this.folder)] : "Tests");
    const head = element("tr", {}, corner, this.passes.map(column));
    byId("grid").replaceChildren(element("table", {}, element("thead", {}, head), body), more);
  }

  fileRow(file) {
    const strongest = new Map();
    for (const test of file.tests) {
      for (const [pass, level] of this.levels[test]) strongest.set(pass, Math.max(level, strongest.get(pass) ?? 0));
    }
    const toggle = (event) => {
      const rows = () => [...byId("grid").querySelectorAll("tr.file, tr.test")];
      const position = rows().indexOf(event.target.closest("tr"));
      const { scrollTop, scrollLeft } = byId("grid");
      file.isOpen = !file.isOpen;
      this.draw(position);
      byId("grid").scrollTo(scrollLeft, scrollTop);
      rows()[position].querySelector("button").focus({ preventScroll: true });
    };
    const label = [named(file.name.slice(this.folder.length)), " ", quiet(file.tests.length.toLocaleString("en"))];
    return this.row("file", label, strongest, { "aria-expanded": file.isOpen, click: toggle });
  }

  testRow(file, test) {
    const toggle = ({ currentTarget: button }) => {
      const opens = button.ariaExpanded === "false";
      button.ariaExpanded = opens;
      if (opens) button.closest("tr").after(this.openedTest(test));
      else button.closest("tr").nextSibling.remove();
    };
    const name = data.tests[test].slice(file.name.length).replace(/^(::| :: |\/)/, "") || data.tests[test];
    const label = [named(name), " ", this.flaws.has(test) && tag(this.flaws.get(test))];
    return this.row("test", label, this.levels[test], { "aria-expanded": false, click: toggle });
  }

  row(kind, label, levels, attributes) {
    const cell = (pass) => {
      if (!levels.has(pass)) return element("td", {});
      const [shape, word] = MARKS[levels.get(pass)];
      const mark = element("i", { class: `mark ${shape}`, role: "img", "aria-label": word });
      return element("td", { title: `${pass.name}: ${word}` }, mark);
    };
    const button = element("button", { type: "button", ...attributes }, label);
    return element("tr", { class: kind }, element("th", { scope: "row" }, button), this.passes.map(cell));
  }

  // A test's row in words, with the command for each of its catches.
  openedTest(test) {
    const item = ([pass, level]) => {
      const [, how, ending] = pass.catches.find(([catcher]) => catcher === test) ?? [];
      return [passLink(pass), " ", tag(how ? `caught: ${how}` : MARKS[level][1]), how ? replayCommand(pass, ending) : null];
    };
    const strongestFirst = [...this.levels[test]].sort((one, other) => other[1] - one[1]);
    const content = strongestFirst.length ? longList(strongestFirst, item, 8) : quiet("It was not seen to reach a pass.");
    const cell = element("td", { colspan: this.passes.length + 1 }, element("div", {}, content));
    return element("tr", { class: "opened" }, cell);
  }
}
