"""The sentence for each `Reason`."""

from ..model.reason import (
    Caveat,
    Code,
    Doubt,
    Flakiness,
    Incomparable,
    LockChange,
    Lowering,
    MarkerFault,
    Omission,
    Reason,
)
from ..support.text import some_of

_FRESH_FOLDER = 'point that folder at "{{tmp}}" with `env`'
_LEAVE_OUT = "leave it out of `tests` to get a verdict on the rest"
_CHECK_IN_A_TEST = "make in a test the check that {any_name} makes after the last one"

# In braces stand the fields of the reason. Its names are {name} for one, {some_names} for the first few of a list,
# {all_names} for all of them, and {any_name} for all with "or" between them.
SENTENCES: dict[Code, str] = {
    Doubt.OUT_OF_TIME: "the budget ran out before its trials were done",
    Doubt.KNOWN_GAP_NOT_TRIED: "a known gap, which was not tried",
    Doubt.LOCKED_TEST_SKIPPED: "its locked test is skipped here: {test} ({detail})",
    Doubt.NOT_SWITCHABLE: "{detail}",
    Doubt.REQUIRED_PASS: "the compiler always runs it, so it cannot be switched off",
    Doubt.RAN_WHILE_OFF: "it still ran in {test} with its switch set, so it cannot be switched off",
    Doubt.NOOP_FAILED: "{detail}; set `noop` to what it returns when it does nothing",
    Doubt.NOOP_REFUTED: (
        "{test} leaves the pass idle, and fails with any no-op that was learnt; "
        "set `noop`, to `lowering` if it returns another kind of IR"
    ),
    Doubt.NOOP_BREAKS_CALLERS: "{detail}, and its callers fail on that; correct `noop`",
    Doubt.NOOP_GUESSED: (
        "{test} fails by {how}, which may be the fault of a no-op that had to be guessed; "
        "set `noop`, or test an input that the pass leaves alone"
    ),
    Doubt.NOOP_AMBIGUOUS: "{test} fails with one likely no-op and passes with another; set `noop`",
    Doubt.SWITCH_FAILED: "{detail}",
    Doubt.SWITCH_NOT_SEEN: "passcov never saw its switch take effect",
    Doubt.SWITCH_CHANGES_NOTHING: (
        "no name that its switch was given changed any test, so check that the switch reaches the compiler"
    ),
    Doubt.SWITCH_MISSES_CHILDREN: (
        "{test} starts another Python, which a `switch` function does not reach; use `switch_env`"
    ),
    Doubt.SWITCH_REFUSED: (
        "{test} fails in the same way with a made-up name, so the compiler may refuse the switch itself; correct it"
    ),
    Doubt.FIRES_WHILE_OFF: "it still fires under its `switch`",
    Doubt.NAME_UNCHECKED: (
        "no test failed with it switched off, but it was not checked that the compiler knows this name, "
        "and it may ignore it; `known` can give the names that it accepts"
    ),
    Doubt.NAME_REFUSED: (
        "{test} fails with this name, which fails the very tests that a made-up one does, "
        "so the compiler may not know it; correct it, or set `known`"
    ),
    Doubt.NO_TRACE: "no test's trace has a `hello`; check that the compiler gets PASSCOV_TRACE, and writes to it",
    Doubt.TEST_WITHOUT_TRACE: (
        "{test} starts the compiler and has no `hello` in its trace; hand PASSCOV_* on to it there"
    ),
    Doubt.RUNS_UNSEEN: "{test} may run it where passcov can neither see it nor switch it off",
    Doubt.NOT_SKIPPED: "{test} calls it, but with its switch set the trace has no `skipped`",
    Doubt.FAILED_WITHOUT_SKIP: (
        "{test} fails with the pass off, though the trace has no `skipped`; the compiler may refuse the switch"
    ),
    Doubt.RUNS_OUT_OF_SIGHT: (
        "{test} may run it where passcov cannot follow: it copies a file of passes, runs one as a script, or starts a "
        "program that opens one without probes (such as an older Python, or one with -I or its own PYTHONPATH)"
    ),
    Doubt.RUNS_IN_OTHER_PROCESS: (
        "in {test} another process runs it during a pipeline, perhaps on that pipeline's behalf"
    ),
    Doubt.RUNS_A_COPY: "{test} runs a copy of it, or a look-alike, that passcov cannot switch",
    Doubt.NOT_CALLED_AGAIN: (
        "{test} did not call it a second time, so switching it off had no effect there; "
        "if results are cached on disk, " + _FRESH_FOLDER
    ),
    Doubt.READS_A_CACHE: "{test} takes its work from a cache that passcov cannot set aside, {detail}; " + _FRESH_FOLDER,
    Doubt.CATCHER_VARIED: "the test that confirmed it was then seen to vary",
    Doubt.FAILS_UNDER_PASSCOV: (
        "{test} passes without passcov, and may catch it, but under passcov it fails with {detail}; " + _LEAVE_OUT
    ),
    Doubt.SKIPS_UNDER_PASSCOV: (
        "{test} passes without passcov, and may catch it, but under passcov it skips; " + _LEAVE_OUT
    ),
    Doubt.STOPPED_PASSING: (
        "{test} passed once, and has failed since even with the pass on; if it keeps results on disk, " + _FRESH_FOLDER
    ),
    Doubt.FAILS_ONLY_IN_SESSION: "{test} failed without it in a whole session, and in no other trial",
    Doubt.SESSION_FAILS: (
        "no test fails without it, but the session then ends with exit code {detail}, and not otherwise; "
        + _CHECK_IN_A_TEST
    ),
    Doubt.SESSION_CUT_SHORT: (
        "no test fails without it, but the session then does not come to its end, and not otherwise; "
        + _CHECK_IN_A_TEST
    ),
    Doubt.NATIVE_CHANGE: "passcov cannot undo the change to {some_names}; name the old build with `--old-build`",
    Doubt.BASE_DOES_NOT_RUN: "the merge base does not import, collect or run: {detail}",
    Doubt.NEW_SOURCE_RAN: (
        "a program read {some_names} as it is now, where passcov cannot give it the old text "
        "(as a script, in an older Python, or in one with -I)"
    ),
    Doubt.OLD_BUILD_NOT_STARTED: "no test started a program in {detail}; each must have the name that tests use",
    Doubt.NO_PASSING_TEST: "none of the change's tests passes here",
    Lowering.REQUIRED_STEP: (
        "it is a lowering, and a test fails when it hands its input on in place of the {detail} that it builds"
    ),
    Lowering.UNUSED: (
        "it is a lowering, and no test fails when it hands its input on in place of the {detail} that it builds"
    ),
    Caveat.OF_COMPILER: "{detail}",
    Caveat.MODULE_NOT_SEARCHED: "{name} was not searched for passes: {detail}.",
    Caveat.FIRING_UNSEEN: "Whether {some_names} fire{s} could not be seen: {detail}.",
    Caveat.IRS_NOT_COMPARED: (
        "For some mutants inside {some_names}, the IR could not be compared. They are `missed`, but may change nothing."
    ),
    Caveat.RAISES_UNNOTICED: "{name} never fires, but raises in {test}, which still passes: {detail}",
    Caveat.RAISES_WITH_FIRING_UNSEEN: "{name} raises in {test}, which still passes: {detail}",
    Caveat.NOOP_GUESSED: "No test shows what these return when idle, so their no-op is a guess: {some_names}.",
    Caveat.NO_NAMED_PASS_CAUGHT: (
        "No named pass was caught. Check that its switch really reaches the compiler in these tests."
    ),
    Caveat.NAME_ONLY_BREAKS_TESTS: (
        "Without {name} tests only break, as if the compiler refused that name. Set `known`."
    ),
    Caveat.TESTS_WITHOUT_TRACE: (
        "These have no `hello` in their trace, and were taken not to start the compiler: {some_names}."
    ),
    Caveat.PASSES_NOT_LISTED: (
        "The trace also names {some_names}, which `names` lacks. To judge all such passes, set `learn = true`; "
        "to ignore one, put it in `exclude`."
    ),
    Caveat.NAMES_NOT_USABLE: "The trace also names {some_names}, but a pass's name cannot hold an @.",
    Caveat.NO_LONGER_TRACED: "The lock has {some_names}, which no test runs any more: the trace names no such pass.",
    Caveat.IRS_NOT_PRINTED: "Printing an IR changed what a test did, so IRs were compared by their attributes.",
    Caveat.IRS_NOT_LOOKED_AT: "Looking at an IR changed what a test did, so firing could not be seen there.",
    Caveat.NOT_TUNED: "A test failed with passcov's settings for speed, so trials ran in new processes without them.",
    Caveat.PASS_ONLY_WITHOUT_PASSCOV: "These pass only without passcov, so they prove nothing: {all_names}.",
    Caveat.TESTS_COLLIDED: (
        "Tests got in each other's way, so trials ran one at a time. Set `jobs = 1` to save the retries."
    ),
    Incomparable.NOT_SEEN: "{detail}",
    Incomparable.LOOKING_DISTURBS: "looking at an IR changes what a test does",
    Incomparable.RUNS_AT_IMPORT: "the pass runs while the tests are imported",
    Incomparable.TEST_FAILED: "{test} failed while its IRs were being recorded",
    Incomparable.VARIES: "it varies from one run of {test} to the next",
    Incomparable.NO_PYTHON_PASS: "of a pass outside Python, passcov sees at most whether it fires",
    Incomparable.OTHER_SHAPE: "its objects differ before any pass has run, and it has no text to go by",
    Omission.SKIPPED_BY_COMMENT: "skipped: {detail}",
    Omission.REQUIRED: "the compiler always runs it",
    Omission.UNTOUCHED_BY_CHANGE: "no test that calls it runs or imports a file changed since {detail}",
    Omission.NOT_CALLED_BY_CHANGED_TESTS: "no test that has changed since {detail} calls it",
    MarkerFault.NO_SUCH_MUTANT: "{detail}",
    MarkerFault.IS_RED: "it fails with the pass on",
    MarkerFault.NEVER_CALLS: "it never calls the pass",
    MarkerFault.NEVER_FIRES: "the pass never fires in it",
    MarkerFault.PASSES_ANYWAY: "it passes without the pass",
    LockChange.DROPPED: "dropped {name}, which is no longer found",
    LockChange.ACCEPTED_AS_GAP: "accepted {name} as a gap",
    LockChange.GAP_CLOSED: "closed the gap of {name}: {test} ({how})",
    LockChange.PROOF_REPLACED: "replaced {name}: {test} ({how})",
    LockChange.PROOF_ADDED: "added {name}: {test} ({how})",
    LockChange.EVIDENCE_RECORDED: "recorded how near the tests come to {some_names}",
    LockChange.SINKING_ACCEPTED: "accepted that {name} has sunk to {detail}",
    Flakiness.FAILED_BEFORE_MUTANT_ACTED: "it failed before {name} had done anything, and passed its control",
    Flakiness.FAILED_CONTROL_ONCE: "it failed a control, and then passed the same one",
    Flakiness.PASSED_ONLY_IN_BASELINE: "it passed in the baseline, and never since",
    Flakiness.VARIED: "it both passed and failed under the same conditions",
    Flakiness.PASSED_WHEN_REPEATED: "it failed with {name}, and then passed",
    Flakiness.FAILED_THE_PROOF: "it caught {name} once, and not in the proof",
    Flakiness.RED_IN_ORDER: "it passed in the baseline, and fails behind all the tests before it with every pass on",
}


def sentence(reason: Reason) -> str:
    """Words a reason for the user, with its evidence filled in."""
    names = reason.names
    return SENTENCES[
        reason.code
    ].format(
        test=reason.test or "the collection",  # what runs before the first file has no name
        detail=reason.detail,
        how=reason.how,
        name="".join(names[:1]),
        some_names=some_of(names),
        all_names=", ".join(names),
        any_name=" or ".join(names),
        s="s" if len(names) == 1 else "",  # for a verb that the names are the subject of
    )
