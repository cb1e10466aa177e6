"""The CI check: fails if no test catches a pass, unless that is a known gap.

The lock, passcov.lock, records a test that catches each pass, and the known gaps. The gate runs those tests again,
and searches for another where one no longer catches its pass. Write the lock with --update, and commit it.
"""

from argparse import ArgumentParser, Namespace

from ..decide.recheck import GateOptions
from ..formats.file_kinds import JUNIT, MARKDOWN
from ..model.enums import Verdict
from ..model.gate import GateResult
from ..model.shard import WHOLE
from ..project.lock_file import lock_text, read_lock
from ..report.outputs import Outputs, ResultFiles, add_output_options, add_result_options
from ..report.progress import progress_bar
from ..session.run import run_gate
from ..support.errors import Exit, UsageError
from ..support.files import check_writable, replace_file
from . import options
from .output_files import check_outputs

EXAMPLES = """\
  passcov gate
  passcov gate --since origin/main
  passcov gate --update
  passcov gate --update fold_constants --tests tests/test_fold.py
  passcov gate --update --accept "needs a GPU, which CI lacks"
  passcov gate --junit passcov.xml --markdown comment.md --base main.json
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov gate` takes."""
    passes = "with --update: only record the tests that catch these passes"
    parser.add_argument("passes", nargs="*", metavar="PASS", help=passes)
    since = (
        "a git branch or commit: where a pass needs a new test to catch it, try the tests changed since then first. "
        "Every pass is still checked"
    )
    parser.add_argument("--since", metavar="GIT_REF", help=since)
    full = "slower: also run the whole suite, try the known gaps, and check the tests that are marked `catches`"
    parser.add_argument("--full", action="store_true", help=full)
    parser.add_argument("--update", action="store_true", help="write the lock, which the gate otherwise only reads")
    parser.add_argument("--accept", metavar="REASON", help="with --update: record what is not caught as known gaps")
    add_result_options(parser)
    add_output_options(parser)
    options.add_mutants_option(parser)
    options.add_shard_options(parser)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Runs the gate, writes the lock if that is asked for and has changed, and reports."""
    _check_usage(arguments)
    config = options.configuration(arguments)
    lock_file = config.lock_file
    lock = read_lock(lock_file)
    outputs = Outputs.asked_for(arguments)
    result_files = ResultFiles.asked_for(arguments)
    # The base is read by now, so `--json` may replace it, to be the next one.
    files = {
        **result_files.by_option,
        "--junit": (outputs.junit, JUNIT),
        "--markdown": (outputs.markdown, MARKDOWN),
    }
    check_outputs(config, files)
    if arguments.update:
        check_writable(lock_file)  # a file of another kind there has been refused by `read_lock`
    asked = GateOptions(
        lock,
        full=arguments.full,
        updates=arguments.update,
        accept=arguments.accept,
        shard=arguments.shard,
        names=tuple(arguments.passes),
    )
    with progress_bar() as progress:
        gate = run_gate(config, asked, progress, arguments.budget, arguments.since)
    if arguments.update and (gate.stored != lock or not lock_file.exists()):
        replace_file(lock_file, lock_text(gate.stored))
    _report(gate, config.lock, outputs, result_files)
    return gate.exit_code


def _report(gate: GateResult, lock_name: str, outputs: Outputs, result_files: ResultFiles) -> None:
    """Prints how the gate stands, and writes each report that is asked for."""
    from ..report.terminal import print_gate

    # A known gap that the gate has not tried is `unknown` in its result, which is no change against the base.
    unknown = [mutant.name for mutant in gate.result.all_mutants() if mutant.verdict is Verdict.UNKNOWN]
    changes = outputs.changes(gate.result, untried=[name for name in unknown if name in gate.lock.gaps])
    outputs.show(lambda: print_gate(gate, lock_name), changes)
    result_files.write(gate.result, changes)
    if outputs.are_wanted:
        from ..report.checks import checklist_of_gate

        outputs.write(checklist_of_gate(gate, lock_name), changes)


def _check_usage(arguments: Namespace) -> None:
    """Refuses options that do not go together."""
    accepts = arguments.accept is not None
    if accepts and not (arguments.update and arguments.accept.strip()):
        raise UsageError("--accept needs --update, and a reason")
    if arguments.passes and (accepts or not arguments.update):
        raise UsageError("naming passes needs --update, and takes no --accept: it only adds proofs")
    if arguments.update:
        _refuse_partial_update(arguments)


def _refuse_partial_update(arguments: Namespace) -> None:
    """Refuses the options that would write the lock from only some tests or some mutants."""
    refusal = "--update takes no {}: the lock speaks for the whole configuration"
    if not arguments.passes:
        advice = "; to add proofs from some tests, name their passes"
        if arguments.tests is not None:
            raise UsageError(refusal.format("--tests") + advice)
        if arguments.extra:
            raise UsageError(refusal.format("arguments after --") + advice)
    if arguments.shard != WHOLE:
        raise UsageError(refusal.format("--shard"))
    if arguments.mutants is not None:
        raise UsageError(refusal.format("--mutants"))
