// The matrix: a column for each pass, and a row for each file, which opens into a row for each of its tests.

// What a test does to a pass, as bits. The highest is the strongest.
const [CALLS, FIRES, CATCHES_MUTANT, CATCHES] = [1, 2, 4, 8];
const MARKS = [["calls", "called"], ["fires", "fired"], ["catches-mutant", "caught a mutant"], ["catches", "caught"]];
const SHOWN = { calls: CALLS, fires: FIRES, catches: CATCHES, "catches-any": CATCHES | CATCHES_MUTANT };
const markOf = (bits) => MARKS[Math.floor(Math.log2(bits))];
const CELLS_AT_A_TIME = 6000;
const COLUMNS_AT_A_TIME = 200;
const FEW_TESTS = 40;

// The marks of a cell. A test that catches only a mutant of a pass keeps its mark for the pass itself.
function marksOf(bits) {
  const own = bits & ~CATCHES_MUTANT;
  return bits & CATCHES ? [markOf(bits)] : [own, bits & CATCHES_MUTANT].filter(Boolean).map(markOf);
}

// The folder that all these files are in, which the heading names once.
function sharedFolder(files) {
  let folder = (files[0] ?? "").replace(/[^/]*$/, "");
  while (!files.every((file) => file.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

class Matrix {
  constructor() {
    // For each test: the bits of each pass that it reaches.
    this.effects = data.tests.map(() => new Map());
    const note = (test, pass, bit) => this.effects[test].set(pass, this.effects[test].get(pass) | bit);
    for (const pass of data.passes) {
      for (const test of pass.called ?? []) note(test, pass, CALLS);
      for (const test of pass.fired ?? []) note(test, pass, FIRES);
      for (const [test] of pass.catches) note(test, pass, CATCHES);
      for (const mutant of pass.mutants) for (const [test] of mutant.catches) note(test, pass, CATCHES_MUTANT);
    }
    this.folder = sharedFolder(data.files.map((file) => file.name));
    this.lowerCase = data.tests.map((test) => test.toLowerCase());
    this.flaws = new Map([...data.red.map((test) => [test, "red"]), ...data.flaky.map((test) => [test, "flaky"])]);
  }

  // Chooses the rows and the columns by the filters, and draws them.
  search() {
    const testWords = wordsIn(byId("find-tests").value);
    const wanted = SHOWN[byId("least").value];
    const exact = data.passes.filter((pass) => pass.name === byId("find-passes").value.trim());
    const columns = new Set(exact.length ? exact : passesFound(byId("find-passes").value));
    const matches = (test) =>
      testWords.every((word) => this.lowerCase[test].includes(word)) &&
      (!wanted || [...this.effects[test]].some(([pass, bits]) => bits & wanted && columns.has(pass)));

    const tests = [...data.tests.keys()].filter(matches);
    this.files = [...Map.groupBy(tests, (test) => fileOf[test])].map(([{ name }, tests]) => ({ name, tests }));
    for (const file of this.files) file.isOpen = tests.length <= FEW_TESTS || this.files.length === 1;
    this.passes = columns.size > COLUMNS_AT_A_TIME ? this.mostAffected([...columns], tests) : [...columns];
    const nothing = (tests.length ? "" : "No test matches. ") + (columns.size ? "" : `No ${data.noun.one} matches. `);
    byId("matches").textContent =
      nothing +
      `${counted(tests.length, "test")} in ${counted(this.files.length, "file")}, against ${countedPasses(columns.size)}.` +
      (columns.size > COLUMNS_AT_A_TIME ? ` The ${COLUMNS_AT_A_TIME} with the strongest marks are shown; search for others.` : "") +
      (tests.length ? " A file's row has the strongest mark among its tests." : "");
    this.draw();
  }

  // Of too many passes, those with the strongest marks in these tests, in their own order.
  mostAffected(passes, tests) {
    const effects = this.together(tests);
    const strongestFirst = passes.toSorted((one, other) => (effects.get(other) ?? 0) - (effects.get(one) ?? 0));
    const chosen = new Set(strongestFirst.slice(0, COLUMNS_AT_A_TIME));
    return passes.filter((pass) => chosen.has(pass));
  }

  // The bits of each pass in all these tests at once.
  together(tests) {
    const effects = new Map();
    for (const test of tests) for (const [pass, bits] of this.effects[test]) effects.set(pass, effects.get(pass) | bits);
    return effects;
  }

  // Replaces the table with the chosen columns and the first batch of files.
  draw() {
    this.rowsAtATime = Math.max(20, Math.min(300, Math.floor(CELLS_AT_A_TIME / (this.passes.length + 1))));
    const column = (pass) =>
      element(
        "th",
        { scope: "col", title: [`${pass.name}: ${pass.verdict}`, pass.madeWith, pass.text].filter(Boolean).join("\n") },
        passLink(pass, { tabindex: -1 }),
        element("span", { class: `sign ${pass.verdict}` }),
      );
    const corner = element("th", { scope: "col" }, this.folder ? ["Tests in ", named(this.folder)] : "Tests");
    const table = element("table", {}, element("thead", {}, element("tr", {}, corner, this.passes.map(column))));
    byId("grid").replaceChildren(table, inBatches(table, this.files, (file) => this.fileRows(file), this.rowsAtATime));
  }

  // A file's row, and those of its tests while it is open.
  // A file has its own "Show more", so that opening a large one takes no row from the others.
  fileRows(file) {
    const label = [named(file.name.slice(this.folder.length)), " ", quiet(file.tests.length.toLocaleString("en"))];
    const toggle = ({ currentTarget: button }) => {
      button.ariaExpanded = file.isOpen = !file.isOpen;
      fill();
    };
    const own = this.row("file", label, this.together(file.tests), { "aria-expanded": file.isOpen, click: toggle });
    const body = element("tbody", {}, own);
    const fill = () => {
      while (own.nextSibling) own.nextSibling.remove();
      if (!file.isOpen) return;
      const last = body.appendChild(element("tr", { class: "rest" }));
      const more = inBatches({ append: (...rows) => last.before(...rows) }, file.tests, (test) => this.testRow(test), this.rowsAtATime);
      last.append(element("td", { colspan: this.passes.length + 1 }, more));
    };
    fill();
    return body;
  }

  // A test's row, below which a click opens the same in words.
  testRow(test) {
    const toggle = ({ currentTarget: button }) => {
      const opens = button.ariaExpanded === "false";
      button.ariaExpanded = opens;
      if (opens) button.closest("tr").after(this.openedTest(test));
      else button.closest("tr").nextSibling.remove();
    };
    const label = [named(nameInFile(test)), " ", this.flaws.has(test) && tag(this.flaws.get(test))];
    return this.row("test", label, this.effects[test], { "aria-expanded": false, click: toggle });
  }

  // A row of marks, headed by a button with this label and these attributes.
  row(kind, label, effects, attributes) {
    const cell = (pass) => {
      if (!effects.has(pass)) return element("td", {});
      const marks = marksOf(effects.get(pass));
      const mark = ([shape, word]) => element("i", { class: `mark ${shape}`, role: "img", "aria-label": word });
      return element("td", { title: `${pass.name}: ${marks.map(([, word]) => word).join(", ")}` }, marks.map(mark));
    };
    const button = element("button", { type: "button", ...attributes }, label);
    return element("tr", { class: kind }, element("th", { scope: "row" }, button), this.passes.map(cell));
  }

  // A test's row in words, with the command for each of its catches.
  openedTest(test) {
    const [caught, others] = [[], []];
    for (const [pass, bits] of [...this.effects[test]].sort((one, other) => other[1] - one[1])) {
      for (const mutant of bits >= CATCHES_MUTANT ? [pass, ...pass.mutants] : []) {
        const [, how, ending] = mutant.catches.find(([catcher]) => catcher === test) ?? [];
        const isOnly = mutant.catches.length === 1 && !data.cutShort;
        if (how) caught.push([mutant, [tag(`caught: ${how}`), " ", isOnly && tag("its only catcher")], ending]);
      }
      const own = bits & ~CATCHES_MUTANT;
      if (own && own < CATCHES) others.push([pass, tag(markOf(own)[1]), null]);
    }
    const item = ([mutant, tags, ending]) => [passLink(mutant), " ", tags, ruleText(mutant), replayCommand(mutant, ending)];
    const all = [...caught, ...others];
    const content = all.length ? longList(all, item, 8) : quiet(`It was not seen to reach a ${data.noun.one}.`);
    const cell = element("td", { colspan: this.passes.length + 1 }, element("div", {}, content));
    return element("tr", { class: "opened" }, cell);
  }
}
