"""What a pass returns when it is off."""

from dataclasses import replace

import pytest
from simulation import suite_of

from passcov.decide.noop import choose_noop, learn_noops
from passcov.model.noop import FALSE, INPUT, NONE, OTHER, Noop
from passcov.model.trial import Returned

CATALOG = suite_of("pq").catalog
TRUE, ZERO = ("constant", True), ("constant", 0)


def chosen(source="", idle=(), fired=(), elsewhere=(), noop="auto"):
    pass_ = CATALOG.passes[0]
    seen = [
        Returned("p", "p", shape, is_idle) for is_idle, shapes in ((True, idle), (False, fired)) for shape in shapes
    ]
    site = replace(pass_.sites[0], returns=frozenset(source.split()))
    return choose_noop(replace(pass_, spec=replace(pass_.spec, noop=noop)), site, seen, elsewhere)


@pytest.mark.parametrize(
    ("facts", "shape"),
    [
        ({"noop": "false", "idle": [INPUT]}, FALSE),
        ({"idle": [INPUT], "fired": [NONE], "source": "none"}, INPUT),
        ({"idle": [INPUT, FALSE, NONE]}, NONE),
        ({"idle": [ZERO, INPUT, FALSE]}, FALSE),
        ({"idle": [TRUE, ("empty", "list"), ("tuple", ())]}, ("empty", "list")),
        ({"idle": [OTHER], "source": "false other"}, FALSE),
        ({"source": "true"}, TRUE),
        ({"source": "none false", "elsewhere": [FALSE]}, FALSE),
        ({"source": "none false"}, NONE),
        ({"source": "none name:g other", "fired": [INPUT]}, INPUT),
        ({"source": "none name:g other", "fired": [ZERO]}, NONE),
        ({"source": "false name:g other", "fired": [INPUT], "elsewhere": [NONE]}, FALSE),
        ({"source": "none name:g", "fired": [INPUT]}, NONE),
        ({"source": "false other", "fired": [INPUT]}, FALSE),
        ({"source": "none other", "fired": [INPUT], "elsewhere": [INPUT]}, INPUT),
        ({"source": "none other", "fired": [ZERO], "elsewhere": [INPUT]}, NONE),
        ({"source": "other", "fired": [OTHER, ("parameter", "x")]}, ("parameter", "x")),
        ({"source": "other", "elsewhere": [ZERO]}, ZERO),
        ({"source": "name:g"}, INPUT),
        ({"source": "other"}, NONE),
    ],
)
def test_an_idle_call_decides_then_the_source_then_its_usual_result(facts, shape):
    assert chosen(**facts).shape == shape


def test_the_usual_results_are_known_only_once_a_call_was_seen():
    assert (chosen("none", fired=[INPUT]).usual, chosen("none").usual) == ({"input", "NoneType"}, set())


def test_passes_of_one_entry_lend_each_other_their_idle_results():
    assert learn_noops(CATALOG, [Returned("p", "p", ZERO, True)]) == {
        ("p", "p"): Noop(ZERO, frozenset(["int"])),
        ("q", "q"): Noop(ZERO),
    }
    assert learn_noops(CATALOG, [Returned("p", "p", ZERO, False)])["q", "q"] == Noop(NONE)
