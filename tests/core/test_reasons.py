"""Every reason has its sentence, and every `reason_code` its row in the manual."""

import re
from pathlib import Path
from typing import get_args

import pytest

from passcov.model.enums import How
from passcov.model.reason import Caveat, Code, Doubt, Reason
from passcov.report.reasons import sentence

CODES = [code for codes in get_args(Code) for code in codes]


@pytest.mark.parametrize("code", CODES, ids=repr)
def test_every_code_has_a_sentence_with_nothing_left_to_fill_in(code):
    text = sentence(Reason(code, "a.py::test", ("fold",), "the detail", How.CRASH))
    assert text
    assert re.findall(r"\{\w*\}", text) in ([], ["{tmp}"])


def test_what_a_test_process_said_stays_text():
    assert sentence(Reason(Doubt.SWITCH_FAILED, detail="KeyError: {test} {0}")) == "KeyError: {test} {0}"


def test_a_verb_agrees_with_its_names():
    one, two = (sentence(Reason(Caveat.FIRING_UNSEEN, names=names, detail="no IR")) for names in (("p",), ("p", "q")))
    assert one == "Whether p fires could not be seen: no IR."
    assert two.endswith("q fire could not be seen: no IR.")


def test_the_manual_lists_just_the_reason_codes():
    manual = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
    section = manual.partition("## When the verdict is `unknown`")[2].partition("\n## ")[0]
    first_cells = re.findall(r"^\| (`.+?`) \|", section, re.MULTILINE)
    assert sorted(re.findall(r"`([a-z-]+)`", " ".join(first_cells))) == sorted(Doubt)
