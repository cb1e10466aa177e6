// One pass: what its verdict means, how to close its gap, its IR, its catches, its other mutants and its source.

// All that the page shows of one pass. `asked` is the pass itself, or the mutant of it to open.
function passDetails(pass, asked) {
  const survivors = pass.mutants.filter((mutant) => !["caught", "unknown"].includes(mutant.verdict));
  const notInSource = mutantsNotInSource(pass);
  const left = pass.verdict === "caught" && survivors.length > 0 && counted(survivors.length, "surviving mutant");
  return element(
    "div",
    {},
    element(
      "div",
      { class: "masthead" },
      element("h2", {}, pass.name),
      element("span", {}, left && [element("a", { class: "tag survivors", href: addressOf(survivors[0]) }, left), " "], qualifier(pass), verdict(pass.verdict)),
    ),
    element("p", { class: "name quiet" }, pass.where),
    ruleText(pass),
    element("p", { class: "advice" }, sentence(pass.advice)),
    againstBase(pass),
    pass.cautions.map((text) => element("p", { class: "caution" }, text)),
    figures(pass),
    nextSteps(pass),
    pass.patch && [heading("A patch that catches it", "proved with the pass off and on"), patchListing(pass.patch)],
    pass.caughtInside.length > 0 && insideSummary(pass),
    pass.catches.length > 0 && [heading("Caught by"), catchList(pass, new Set(pass.direct))],
    pass.example && [heading("The IR before and after", pass.example.test), comparison(pass.example.lines, "Before", "After")],
    pass.explanation ? [heading("Why"), element("pre", { class: "explanation", tabindex: 0 }, pass.explanation)] : null,
    whyNoPatch(pass),
    pass.whyNoExample && [heading("The IR before and after"), element("p", { class: "quiet" }, pass.whyNoExample)],
    notInSource.length > 0 && otherMutants(notInSource, asked),
    pass.wiring.length > 0 && [heading("In the pipeline"), pass.wiring.map((excerpt) => sourceListing(pass, excerpt))],
    pass.source.length > 0 && [
      heading("Source", [
        pass.linePercent !== null && "A bar marks each statement that the tests ran. ",
        notInSource.length < pass.mutants.length && "A line with a verdict opens into its mutants.",
      ]),
      pass.source.map((excerpt) => sourceListing(pass, excerpt, asked)),
    ],
  );
}

// The tag before a `caught` that says less than others do.
function qualifier(mutant) {
  if (mutant.isRequiredStep) return [element("span", { class: "tag required" }, "required step"), " "];
  return mutant.isWeak && [element("span", { class: "tag weak" }, "weakly"), " "];
}

const nextSteps = (mutant) => (mutant.nextSteps ?? []).map(([purpose, text]) => element("div", { class: "step" }, quiet(purpose), command(text)));

const whyNoPatch = (mutant) => mutant.whyNoPatch && element("p", { class: "step quiet" }, `There is no patch, as ${mutant.whyNoPatch}.`);

// How a mutant's verdict differs from the base's, with the catchers that it has lost.
function againstBase({ change }) {
  if (!change) return null;
  return element(
    "div",
    { class: "step change" },
    element("span", { class: `tag trend ${change.trend}` }, change.trend),
    change.before ? ` In the base it was ${change.before}${change.lost.length ? ", by:" : "."}` : " It is not in the base.",
    change.lost.length > 0 && longList(change.lost, named, 3),
    ...change.notes.map((note) => element("p", {}, note)),
  );
}

// A pass's counts of tests and lines. A click on a count of tests lists them below.
function figures(pass) {
  const opened = element("div", { id: "listed" });
  const opener = (tests, show) => {
    if (!tests?.length) return tests ? "0 tests" : "not seen";
    const click = ({ target }) => {
      const opens = target.ariaExpanded === "false";
      for (const button of target.closest("dl").querySelectorAll("button")) button.ariaExpanded = opens && button === target;
      const inMatrix = element("a", { href: `#matrix&${new URLSearchParams({ passes: pass.name, show })}` }, "Show them in the matrix");
      opened.replaceChildren(opens ? element("div", {}, testList(tests, (test) => test, (_, name) => named(name), 10), inMatrix) : "");
    };
    return element("button", { type: "button", "aria-expanded": false, "aria-controls": "listed", click }, counted(tests.length, "test"));
  };
  const rows = [
    ["Called in", opener(pass.called, "calls")],
    ["Fired in", opener(pass.fired, "fires")],
    ["Caught by", counted(pass.catches.length, "test") + ((data.cutShort || pass.cutShort) && pass.catches.length ? " or more" : "")],
    ...(pass.linePercent === null ? [] : [["Lines run", `${pass.linePercent}%`]]),
  ];
  const figure = ([term, value]) => element("div", {}, element("dt", {}, term), element("dd", {}, value));
  return [element("dl", { class: "figures" }, rows.map(figure)), opened];
}

// A mutant's catchers, each with how it fails and its replay command. Those in `direct` call the pass themselves.
function catchList(mutant, direct = new Set()) {
  const idle = new Set(mutant.idle);
  const row = ([test, how, ending], name) => [
    [named(name), " ", tag(how), " ", direct.has(test) && tag("calls it directly"), idle.has(test) && [" ", tag("changes no IR")]],
    replayCommand(mutant, ending),
  ];
  return testList(mutant.catches, ([test]) => test, row, 3);
}

const mutantTitle = (mutant) => [qualifier(mutant), verdict(mutant.verdict), " ", named(mutant.name), " ", mutant.patch && tag("has a patch")];

// What a mutant's verdict means, the IR that it changes, how to close its gap, and its catchers.
function mutantDetails(mutant) {
  return [
    element("p", {}, sentence(mutant.advice)),
    againstBase(mutant),
    mutant.difference ? irDifference(mutant.difference) : null,
    nextSteps(mutant),
    mutant.patch && patchListing(mutant.patch),
    whyNoPatch(mutant),
    mutant.catches.length > 0 && element("div", {}, catchList(mutant)),
  ];
}

// The mutants that have no line in a pass's source: the `asked` one first and open, then those not caught, then the rest.
function otherMutants(mutants, asked) {
  const place = (mutant) => (mutant === asked ? 0 : mutant.verdict === "caught" ? 2 : 1);
  const row = (mutant) =>
    folded(
      mutantTitle(mutant),
      () => [element("p", { class: "name quiet" }, mutant.where), mutantDiff(mutant), mutantDetails(mutant)],
      mutant === asked ? { class: "mutant asked", open: "" } : { class: "mutant" },
    );
  const caught = mutants.filter((mutant) => mutant.verdict === "caught");
  return [
    heading("Other mutants", `${caught.length} of ${mutants.length} caught`),
    longList(mutants.toSorted((one, other) => place(one) - place(other)), row, 5),
  ];
}

// The view of all the patches as one, with the mutants that it catches.
function wholePatch() {
  const closed = data.passes.flatMap((pass) => [pass, ...pass.mutants]).filter((mutant) => mutant.patch);
  return element(
    "div",
    {},
    element("h2", {}, `One patch that closes ${counted(closed.length, "gap")}`),
    element("p", { class: "step" }, closed.map((mutant, position) => [position > 0 && ", ", passLink(mutant)])),
    patchListing(data.patch),
  );
}
