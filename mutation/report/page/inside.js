// The mutants inside a pass: how many are caught, each at its line of the source, and the IR that a gap changes.

// The most telling gap first, one with an IR before one without, and what is caught last.
function byImportance(mutants) {
  const isCaught = (mutant) => mutant.verdict === "caught";
  return mutants.toSorted(
    (one, other) => isCaught(one) - isCaught(other) || one.importance - other.importance || !one.difference - !other.difference,
  );
}

// The mutants that no line of the pass's source opens into: those of pipelines, and any whose source was not kept.
function mutantsNotInSource(pass) {
  const inSource = new Set(pass.source.flatMap((excerpt) => excerpt.lines.flatMap(([, , , , inside]) => inside)));
  return pass.mutants.filter((_, position) => !inSource.has(position));
}

// Such as "41 of 45 branches", and a link to the line of each that is not caught.
function insideSummary(pass) {
  const gaps = byImportance(pass.mutants.filter((mutant) => mutant.code && mutant.verdict !== "caught"));
  const link = (mutant) =>
    element(
      "a",
      { href: addressOf(mutant), title: mutant.name },
      verdict(mutant.verdict),
      named(mutant.where.replace(/^.*\//, "")),
      element("code", {}, mutant.code.join(" ")),
    );
  return [
    heading("Inside the pass", `The tests catch ${pass.caughtInside.join(", ")}.`),
    gaps.length > 0 && element("div", { class: "gaps" }, longList(gaps, link, 5)),
  ];
}

// A line of source with the verdicts of its mutants, into which it opens. It is open if `asked` is one of them.
function lineWithMutants(line, mutants, asked) {
  const sorted = byImportance(mutants);
  const counts = [...Map.groupBy(sorted, (mutant) => mutant.verdict)].map(([word, { length }]) =>
    element("span", { class: `verdict ${word}` }, mutants.length > 1 ? `${length} ${word}` : word),
  );
  const details = (mutant) =>
    element(
      "div",
      { class: `at-line ${mutant.verdict}` },
      element("p", {}, mutantTitle(mutant)),
      mutant.replacement && element("pre", {}, `becomes: ${mutant.replacement}`),
      mutantDetails(mutant),
    );
  const classes = `has-mutants ${sorted[0].verdict}`;
  const attributes = mutants.includes(asked) ? { class: `${classes} asked`, open: "" } : { class: classes };
  return folded([line, element("span", { class: "verdicts" }, counts)], () => sorted.map(details), attributes);
}

// The IR that the pass leaves in one test, as it is and with a mutant, and folded below it the IR that it is given.
function irDifference({ test, rows, given }) {
  const textOf = (position) => (position === null ? null : data.irLines[position]);
  const lines = rows.map(([usual, mutated, differs]) => [textOf(usual), textOf(mutated), differs === 1]);
  const givenText = () => element("pre", { class: "listing", tabindex: 0 }, given.map(textOf).join("\n"));
  const cause = lines.length ? "The two IRs print alike, so they differ in what is not printed." : "The IR has no text, or was too large to keep.";
  return [
    element("p", { class: "quiet" }, "What the pass leaves in ", named(test)),
    lines.some(([, , differs]) => differs) ? comparison(lines, "As it is", "With the mutant") : element("p", { class: "quiet" }, cause),
    given.length > 0 && folded(quiet("The IR that it is given"), givenText, { class: "given" }),
  ];
}
