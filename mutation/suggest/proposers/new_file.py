"""Proposes a new test file, from an input that the configured `replay` or `search` finds."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Self

from ...decide.limits import input_search_limits
from ...engine.trials import TrialRunner
from ...model.addition import Addition, Insertion
from ...model.config import relative
from ...model.enums import Kind, Verdict
from ...model.outcome import Status
from ...model.result import MutantResult
from ...model.trial import Purpose, Trial
from ...project.stamps import python_files
from ...support import text
from ...support.errors import NoAnswerError, PasscovError
from ...support.words import identifier_for
from ..edited_suite import PROPOSAL_SEED, tests_in
from ..gaps import Gap
from ..in_test_process.compare import Attempt, CrashMarker
from ..in_test_process.search import ANSWER_FILE, REQUEST_FILE, SEARCH_TEST, SearchAnswer, SearchRequest
from .drafts import drafts
from .proposer import Proposals, Proposer, Rejection, Request, Round

_MOST_RESTARTS = 10  # of a search whose process dies


class NewFileProposer(Proposer):
    """Searches for an input on which one pass makes a difference, and offers drafts of a file that tests it."""

    most_tries = None  # the drafts are few, and the search has paid for them

    def __init__(self, gap: Gap, request: Request, inside: MutantResult | None = None) -> None:
        """`gap` is the pass to write a test file for, which is to catch the mutant `inside`, or else the pass."""
        removing = [mutant.name for mutant in gap.open if mutant.kind.removes_pass]
        self.mutants = [inside.name] if inside else removing
        self._inside = inside
        self._name = inside.name if inside else gap.pass_.name
        self._gap = gap
        self._request = request
        self._suite = request.suite.known.suite
        self._beside = str(gap.neighbour) if gap.neighbour else None
        self._attempts: Sequence[Attempt] = ()

    @classmethod
    def for_request(cls, request: Request) -> Iterator[Self]:
        """One proposer for each pass that can be removed unnoticed, and for which there are inputs to try.

        They come from a configured `search`, or are IR texts on which it fired, for a configured `replay` to run.
        """
        for gap in request.gaps:
            spec = gap.pass_.spec
            has_inputs = spec.search or (spec.replay and gap.texts)
            if has_inputs and any(mutant.kind.removes_pass for mutant in gap.open):
                yield cls(gap, request)
            elif request.wants_file and gap.inside in gap.open and gap.inside and _has_inputs(gap.inside, gap):
                yield cls(gap, request, gap.inside)

    def rounds(self) -> Sequence[Round]:
        """Its one way to propose: to search for an input, and offer test files for all that is found."""
        return (self._drafts,)

    def why_none(self, mutant: str) -> str | None:
        """Says that no input gave a test."""
        return "none of the inputs that were tried gave a test"

    def why_rejected(self, last: Rejection) -> str | None:
        """Gives the same reason as where no file was proposed, since each file's failed proof is reported by itself."""
        return self.why_none(last.mutant)

    def attempts(self) -> Sequence[str]:
        """For a user who gets no test, a sentence on each way in which inputs were run, and how many of them failed."""
        return [_sentence_on(attempt) for attempt in self._attempts]

    def tolerates(self, error: PasscovError) -> bool:
        """Whether to go on after an error in this pass's search: yes among many gaps, so as not to lose their answers.

        Where the user asked about this one pass, the error ends the command.
        """
        return not self._request.is_for_one_gap

    def _drafts(self, still_open: Sequence[str]) -> Proposals:
        """Searches for an input, and proposes test files with it for the first of its mutants that is open.

        Each file is also to be tried on the others.
        """
        first, *others = still_open
        path = str(self._request.file or self._free_path())
        name = relative(path, self._suite.config.root)
        empty = Addition(
            path,
            original=None,
            insertions=(),
            test=name,
            adds_test=True,
            may_also_catch=tuple(others),
            beside=self._beside,
        )
        additions = []
        for find in self._search().finds:
            for source in drafts(self._name, find):
                additions.append(replace(empty, insertions=(Insertion(offset=0, order=0, text=source),)))
        return {first: additions}

    def _free_path(self) -> Path:
        """A path beside the pass's tests, with a name that no Python file of the project has.

        pytest refuses two test files of one name, unless they are in packages.
        """
        root = self._suite.config.root
        taken = {Path(path).name for path in self._suite.collection.paths.values()}
        taken.update(file.name for file in python_files(root))
        neighbour = self._gap.neighbour
        folder = neighbour.parent if neighbour and neighbour.is_relative_to(root) else root
        stem = f"test_{identifier_for(self._name)}"
        names = chain([f"{stem}.py", f"{stem}_fires.py"], (f"{stem}_fires_{number}.py" for number in count(2)))
        return next(folder / name for name in names if name not in taken and not (folder / name).exists())

    def _search(self) -> SearchAnswer:
        """Searches for an input on which the pass makes a difference, and raises the error that this reports, if any.

        The search runs as a pytest test in a session of its own, so that it sees the compiler as the tests do.
        """
        gap = self._gap
        unwired = next((mutant.name for mutant in gap.judged.mutants if mutant.kind is Kind.UNWIRED), None)
        with self._request.suite.scratch_folder() as folder:
            file = folder / "test_passcov_search.py"
            file.write_text(SEARCH_TEST, encoding="utf-8")
            request = SearchRequest(
                gap.pass_,
                self._suite.config.pipelines,
                unwired,
                only_pipelines=not gap.judged.verdict.is_gap,
                texts=gap.texts,
                tries=self._request.tries,
                marker=CrashMarker(folder / "marker"),
            )
            if inside := self._inside:
                texts = _texts_for(inside, gap)
                request = replace(request, unwired=None, only_pipelines=False, texts=texts, inside=inside.name)
            work = partial(_run_search, request, file)
            answer = self._request.suite.run_alone(file, self._beside, work, PROPOSAL_SEED)
        if answer.error:
            raise answer.error
        self._attempts = answer.attempts
        return answer


class InsideFileProposer(NewFileProposer):
    """The same for each mutant inside a pass. It comes last, since a check beside the existing tests is shorter."""

    @classmethod
    def for_request(cls, request: Request) -> Iterator[Self]:
        """One proposer for each uncaught mutant inside the named pass, if there are inputs to try.

        Each search may take minutes, which is too much for all the gaps of a project.
        """
        if not request.names_a_pass or request.wants_file:  # `NewFileProposer` has then searched already
            return
        for gap in request.gaps:
            for mutant in gap.open:
                if mutant.kind.is_inside_pass and _has_inputs(mutant, gap):
                    yield cls(gap, request, mutant)


def _has_inputs(inside: MutantResult, gap: Gap) -> bool:
    """Whether the configuration gives any input on which a mutant inside the gap's pass may make a difference."""
    spec = gap.pass_.spec
    return bool(spec.search or (spec.replay and _texts_for(inside, gap)))


def _texts_for(inside: MutantResult, gap: Gap) -> tuple[str, ...]:
    """The IR texts from the existing tests that are worth replaying for a mutant inside the pass, smallest first."""
    if inside.verdict is not Verdict.MISSED:
        return ()
    texts = set(gap.texts)
    if inside.difference and inside.difference.before:
        texts.add(inside.difference.before)
    return tuple(sorted(texts, key=lambda text: (len(text), text)))


async def _run_search(request: SearchRequest, file: Path, trials: TrialRunner) -> SearchAnswer:
    """Runs the test in `file`, which searches for an input on which a pass matters, and gives its answer.

    The request and the answer are pickled beside the file. After an input that ends the process, the search starts
    again without that input.
    """
    trials.progress.stage("Searching for an input")
    test = tests_in(file, trials)[0]
    trial = Trial(Purpose.EXPERIMENT, (test,), keeps_shrinking=True, limits=input_search_limits(trials.suite.config))
    for _ in range(_MOST_RESTARTS):
        (file.parent / REQUEST_FILE).write_bytes(pickle.dumps(request))
        outcome = (await trials.run(trial)).outcomes[test]
        if not (outcome.ended_process and request.marker.file.exists()):
            break
        request = replace(request, marker=request.marker.after_crash())
    if outcome.status is not Status.PASSED:
        raise NoAnswerError(f"the search did not finish: {outcome.message or 'it was skipped'}")
    answer: SearchAnswer = pickle.loads((file.parent / ANSWER_FILE).read_bytes())
    return answer


def _sentence_on(attempt: Attempt) -> str:
    """Tells the user how many inputs were tried in one way of calling the compiler, and how many of them failed."""
    parts = []
    if attempt.has_worked:
        parts.append(f"{attempt.tried - attempt.errors:,} ran")
    if attempt.errors:
        parts.append(f"{attempt.errors:,} failed, the first with: {attempt.first_error}")
    if attempt.ran_out_of_time:
        parts.append("then its time ran out")
    outcome = "; ".join(parts) or "none is valid"
    return f"Tried {attempt.way} on {text.count(attempt.tried, 'input')} from {attempt.inputs}: {outcome}."
