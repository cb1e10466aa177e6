"""JUnit XML: one test case for each mutant."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..support.text import printable
from .checks import Check, Checklist, CheckStatus, place
from .inside import details, inside_mutants, shares_caught

_MOST_IR_LINES = 40
_TAGS = {CheckStatus.FAILED: "failure", CheckStatus.UNSURE: "error", CheckStatus.SKIPPED: "skipped"}


def junit_xml(checklist: Checklist) -> str:
    """The checklist as an XML document with one suite."""
    statuses = Counter(check.status for check in checklist.checks)
    totals = {
        "name": "passcov",
        "tests": str(len(checklist.checks)),
        "failures": str(statuses[CheckStatus.FAILED]),
        "errors": str(statuses[CheckStatus.UNSURE]),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped=str(statuses[CheckStatus.SKIPPED]))
    inside = inside_mutants(checklist.result)
    for check in checklist.checks:
        lines = details(check, inside.get(check.name), _MOST_IR_LINES)
        suite.append(_case(check, lines + _caught_inside(check, checklist)))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _caught_inside(check: Check, checklist: Checklist) -> list[str]:
    """For a pass's own check, the line that counts the mutants inside it. The gate does not try them all."""
    pass_ = checklist.result.passes.get(check.name)
    shares = shares_caught([pass_]) if pass_ and not checklist.is_gate else {}
    return [f"Caught inside it: {', '.join(shares.values())}."] if shares else []


def _case(check: Check, further_lines: list[str]) -> Element:
    """The `testcase` element of one check, with these lines below its sentence.

    XML cannot hold most control characters, not even escaped, so all text goes through `printable`.
    """
    file, line = place(check.where)
    case = Element("testcase", name=printable(check.name), classname=printable(check.group), file=printable(file))
    if line:
        case.set("line", str(line))
    sentence = f"{check.name} {check.message}"
    if tag := _TAGS.get(check.status):
        body = SubElement(case, tag, type=check.label, message=printable(sentence))
    else:
        body = SubElement(case, "system-out")
    lines = [f"{check.where}: {sentence}", *further_lines]
    if check.replay:
        lines.append(f"To replay it: {check.replay}")
    body.text = "\n".join(map(printable, lines))
    return case
