"""Each key of the configuration: what it takes, and what it means. The schema is generated from these tables.

A key's value goes to the field of that name in `Config` or `PassSpec`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ..runners import RUNNERS
from .values import (
    ARGUMENTS,
    DURATION,
    ENTRIES,
    FLAG,
    JOBS,
    KINDS,
    REFERENCE,
    SIZE,
    SWITCHES,
    TEXT,
    TEXTS,
    VARIABLES,
    ValueType,
    function_or,
    matching,
    one_of,
    one_or_several,
)


@dataclass(frozen=True)
class Key:
    """What one key takes, and the description that an editor shows for it."""

    takes: ValueType
    description: str


TOP_KEYS: Mapping[str, Key] = {
    "tests": Key(ARGUMENTS, "The test runner's arguments."),
    "pipelines": Key(one_or_several(REFERENCE), "The functions or methods that run the passes."),
    "mutants": Key(KINDS, "The kinds of mutant. Default: off, and unwired where `pipelines` is set."),
    "lock": Key(TEXT, "The gate's file. Default: passcov.lock."),
    "jobs": Key(JOBS, "Trials at a time."),
    "timeout": Key(DURATION, 'The time limit: seconds, or such as "90s" or "5m".'),
    "memory": Key(SIZE, 'The memory limit: megabytes, or such as "2GB".'),
    "isolation": Key(one_of("auto", "fork", "process"), "Whether a trial is a fork or a fresh process."),
    "independent_files": Key(
        FLAG, "No test depends on what a test of another file leaves behind, so long trials may be cut between files."
    ),
    "env": Key(
        VARIABLES, "Set before any import. {tmp} is an empty folder for each trial, and {job} the worker's number."
    ),
    "preset": Key(TEXT, "Fills in `passes` for a known framework."),
    "runner": Key(one_of(*RUNNERS), "What runs the tests."),
    "command": Key(ARGUMENTS, 'For runner = "command": a test command that writes JUnit XML to {junit}.'),
    "select": Key(ARGUMENTS, "How `command` selects a test, with {test}, {name} or {classname}, or all with {tests}."),
    "select_each": Key(TEXT, "How each test is written in the {tests} of `select`. Default: {name}."),
    "select_join": Key(TEXT, "What stands between two tests in the {tests} of `select`."),
    "replay": Key(REFERENCE, "The default `replay` of every [[passes]] entry."),
    "search": Key(REFERENCE, "The default `search` of every [[passes]] entry."),
    "passes": Key(ENTRIES, "Each entry says where some passes are, and how they behave."),
}

PASS_KEYS: Mapping[str, Key] = {
    "find": Key(
        one_or_several(matching(r"[\w.*]+:[\w.*]+(\(\))?", '"package.module:name"')),
        "module:name of a function, class or object, or of a collection of them. * is a wildcard.",
    ),
    "method": Key(
        one_or_several(matching(r"[\w]+", '"run"')), "The method that does the work. Several are switched together."
    ),
    "exclude": Key(TEXTS, "Names to leave out. * is a wildcard."),
    "type": Key(REFERENCE, "* matches this class's subclasses and instances."),
    "decorated_by": Key(
        matching(r"([\w.]+:)?[\w.]+", '"package.module:decorator"'), "Only definitions with this decorator."
    ),
    "noop": Key(
        function_or("auto", "input", "none", "false", "super", "lowering"), "What a pass returns when it is off."
    ),
    "switch": Key(REFERENCE, "Given the pass, it returns a context manager under which the pass is off."),
    "names": Key(
        one_or_several(matching(r"[^@\n]+", '"name" or "package.module:function()", without an @')),
        "Passes that are only names, or a module:function() that gives them.",
    ),
    "switch_env": Key(VARIABLES, "The variables that switch a named pass off."),
    "switch_flag": Key(ARGUMENTS, "The arguments that switch a named pass off."),
    "known": Key(REFERENCE, "Gives the names that the compiler accepts."),
    "trace": Key(FLAG, "The compiler reports through PASSCOV_TRACE, and heeds PASSCOV_OFF."),
    "learn": Key(FLAG, "The other passes that the baseline's trace names count too. Default: true without `names`."),
    "table": Key(
        matching(r"[\w.-]+", '"pattern"'), "These passes are the rules of one table. The trace calls each TABLE:NAME."
    ),
    "unwired": Key(FLAG, "The compiler understands NAME@unwired in the trace."),
    "switches": Key(SWITCHES, "For a name, the compiler's own switches that it stands for."),
    "required": Key(REFERENCE, "Gives the names that the compiler always runs."),
    "prepare": Key(REFERENCE, "Is given each of lit's configurations, and a folder."),
    "ir": Key(
        one_or_several(matching(r"([\w]+|\$[1-9])(\.[\w]+)*", '"graph", "self.function" or "$2"')),
        "Where the IR is: a parameter, or a dotted path from one. The first that exists counts.",
    ),
    "after": Key(
        matching(r"[\w]+(\.[\w]+)*", '"ir", "return" or "return.graph_module"'),
        "Where the IR is afterwards: auto, ir, return, or a path such as return.graph_module.",
    ),
    "fingerprint": Key(function_or("auto", "str", "repr"), "How IRs are compared."),
    "fires": Key(one_of("auto", "changed", "matched", "unseen"), "What counts as firing."),
    "replay": Key(REFERENCE, "For `suggest`: given the pass and the text of an IR, it returns the text afterwards."),
    "search": Key(
        REFERENCE, "For `suggest`: a sweep or a Hypothesis strategy, searched for an input that the pass rewrites."
    ),
    "where": Key(REFERENCE, "Says whether something that * matched is a pass."),
    "optional": Key(FLAG, "Matching nothing is no error."),
}
