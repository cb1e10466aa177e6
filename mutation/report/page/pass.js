// One pass: what its verdict means, its IR before and after, its catches, its other mutants and its source.

function passDetails(pass) {
  return element(
    "div",
    {},
    element("div", { class: "masthead" }, element("h2", {}, pass.name), verdict(pass.verdict)),
    element("p", { class: "name quiet" }, pass.where),
    pass.text && element("p", { class: "name rule" }, pass.text),
    element("p", { class: "advice" }, sentence(pass.advice)),
    pass.cautions.map((text) => element("p", { class: "caution" }, text)),
    figures(pass),
    pass.catches.length > 0 && [heading("Caught by"), catchList(pass, new Set(pass.direct))],
    pass.example && [heading("The IR before and after", pass.example.test), comparison(pass.example)],
    pass.mutants.length > 0 && otherMutants(pass),
    pass.source.length > 0 && [
      heading("Source", pass.linePercent === null ? "" : "A bar marks each statement that the tests ran."),
      pass.source.map((excerpt) => sourceListing(pass, excerpt)),
    ],
  );
}

const heading = (title, note = "") => element("h3", {}, title, " ", quiet(note));

function figures(pass) {
  const tests = (list) => (list === null ? "not seen" : counted(list.length, "test"));
  const rows = [
    ["Called in", tests(pass.called)],
    ["Fired in", tests(pass.fired)],
    ["Caught by", tests(pass.catches) + (data.cutShort && pass.catches.length ? " or more" : "")],
    ...(pass.linePercent === null ? [] : [["Lines run", `${pass.linePercent}%`]]),
  ];
  const figure = ([term, value]) => element("div", {}, element("dt", {}, term), element("dd", {}, value));
  return element("dl", { class: "figures" }, rows.map(figure));
}

function catchList(mutant, direct = new Set()) {
  const row = ([test, how, ending]) => [
    [named(data.tests[test]), " ", tag(how), " ", direct.has(test) && tag("calls it directly")],
    replayCommand(mutant, ending),
  ];
  return longList(mutant.catches, row, 3);
}

function comparison(example) {
  const cell = (text, change) => element("td", change && text !== null ? { class: change } : {}, text === "" ? " " : text);
  const row = ([before, after, differs]) =>
    element("tr", {}, cell(before, differs && "removed"), cell(after, differs && "added"));
  const titles = element("tr", {}, element("th", {}, "Before"), element("th", {}, "After"));
  const table = element("table", {}, titles, example.lines.map(row));
  return element("div", { class: "listing comparison", tabindex: 0, role: "group", "aria-label": "IR" }, table);
}

const mutantDiff = (mutant) => mutant.diff.length > 0 && element("pre", {}, mutant.diff.join("\n"));

function otherMutants(pass) {
  const survivors = pass.mutants.filter((mutant) => mutant.verdict !== "caught");
  const caught = pass.mutants.filter((mutant) => mutant.verdict === "caught");
  const row = (mutant) =>
    element(
      "details",
      { class: "mutant" },
      element("summary", {}, verdict(mutant.verdict), " ", named(mutant.name)),
      element("p", { class: "name quiet" }, mutant.where),
      mutantDiff(mutant),
      element("p", {}, sentence(mutant.advice)),
      mutant.catches.length > 0 && element("div", {}, catchList(mutant)),
    );
  return [
    heading("Other mutants", `${caught.length} of ${pass.mutants.length} caught`),
    longList([...survivors, ...caught], row, 5),
  ];
}

function sourceListing(pass, excerpt) {
  const survivor = (mutant) =>
    element(
      "div",
      { class: `survivor ${mutant.verdict}` },
      element("p", {}, verdict(mutant.verdict), " ", named(mutant.name)),
      mutantDiff(mutant),
      element("p", { class: "quiet" }, sentence(mutant.advice)),
    );
  const line = ([number, text, wasRun, survivors]) => [
    element(
      "div",
      { class: wasRun === null ? "line" : wasRun ? "line run" : "line missing" },
      element("span", { class: "number" }, number),
      element("code", {}, text),
    ),
    survivors.map((position) => survivor(pass.mutants[position])),
  ];
  const caption = element("p", { class: "caption name" }, excerpt.file);
  return element("div", { class: "listing source" }, caption, excerpt.lines.map(line));
}
