"""JUnit XML: one test case for each mutant."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..support.text import printable
from .checks import Check, Checklist, CheckStatus, place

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
    suite.extend(map(_case, checklist.checks))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(check: Check) -> Element:
    """The `testcase` element of one check.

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
    lines = [f"{check.where}: {sentence}", *check.diff]
    if check.replay:
        lines.append(f"To replay it: {check.replay}")
    body.text = "\n".join(map(printable, lines))
    return case
