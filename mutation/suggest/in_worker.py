"""The search for an input on which a pass matters. It runs as a test, to see the compiler as the tests do."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..discovery.objects import load
from ..model.catalog import Pass
from ..support.errors import UsageError
from ..sweep import Space
from .codegen import Code, reference, spell_pass
from .compare import Attempt, Comparator, CrashMarker, GaveUp, Witness
from .draft import is_short
from .inputs import explore_space, explore_strategy, explore_texts
from .recipes import NO_TEXT, Way, Ways

REQUEST_FILE, ANSWER_FILE = "request", "answer"

_SECONDS_FOR_A_WAY = 60.0

Explore = Callable[[Comparator], None]


@dataclass(frozen=True)
class SearchRequest:
    pass_: Pass
    pipelines: tuple[str, ...]
    unwired: str | None  # that mutant's name, where it is configured
    only_pipelines: bool
    texts: tuple[str, ...]  # on which it fired, smallest first
    tries: int
    marker: CrashMarker


@dataclass(frozen=True)
class SearchAnswer:
    catches_to_confirm: tuple[Witness, ...] = ()  # the best first
    attempts: tuple[Attempt, ...] = ()
    error: UsageError | None = None


def search_for_input(folder: Path) -> None:
    request: SearchRequest = pickle.loads((folder / REQUEST_FILE).read_bytes())
    try:
        answer = _InputSearch(request, request.pass_.spec.fingerprint).answer()
        # A fingerprint need not be text, and the IR may print well enough by itself.
        if not answer.catches_to_confirm and any(attempt.first_error == NO_TEXT for attempt in answer.attempts):
            answer = _InputSearch(request, "str").answer()
    except UsageError as error:
        answer = SearchAnswer(error=error)
    (folder / ANSWER_FILE).write_bytes(pickle.dumps(answer))


class _InputSearch:
    def __init__(self, request: SearchRequest, fingerprint: str) -> None:
        self._request = request
        self._spec = spec = request.pass_.spec
        printer = "str" if fingerprint == "auto" else fingerprint
        self._printer = printer if ":" in printer else f"builtins:{printer}"
        if spec.replay and not callable(load(spec.replay)):
            raise UsageError(f"`replay = {spec.replay!r}` is not a function")
        self._calling = Ways(reference(self._printer), reference(spec.replay) if spec.replay else None)
        self._attempts: list[Attempt] = []

    def answer(self) -> SearchAnswer:
        catches_to_confirm = list(self._replayed()) if self._spec.replay and self._request.texts else []
        closing = [witness for witness in catches_to_confirm if witness.pipeline or not self._request.unwired]
        is_settled = any(is_short(witness.recipe.before or "") for witness in closing)
        may_be_direct = not catches_to_confirm or not self._request.unwired
        if self._spec.search and not is_settled and (searched := next(self._searched(may_be_direct), None)):
            catches_to_confirm.insert(0, searched)
        return SearchAnswer(tuple(catches_to_confirm), tuple(self._attempts))

    def _replayed(self) -> Iterator[Witness]:
        request = self._request
        explore = partial(explore_texts, request.texts)
        for pipeline in [*(request.pipelines if request.unwired else ()), *[None] * (not request.only_pipelines)]:
            ways = self._ways(pipeline, only_replay=True)
            yield from self._first_that_works("the inputs on which it fires", explore, pipeline, ways)

    def _searched(self, may_be_direct: bool) -> Iterator[Witness]:
        """Through a pipeline if that can be done, since only then does the test notice the pass leaving it."""
        assert self._spec.search
        sources = list(self._sources(load(self._spec.search), self._spec.search, reference(self._spec.search)))
        for pipeline in [*self._request.pipelines, *[None] * (may_be_direct and not self._request.only_pipelines)]:
            for name, explore, is_built in sources:
                yield from self._first_that_works(name, explore, pipeline, self._ways(pipeline, is_built=is_built))

    def _sources(self, value: Any, name: str, code: Code) -> Iterator[tuple[str, Explore, bool]]:
        tries, hypothesis = self._request.tries, sys.modules.get("hypothesis.strategies")
        if isinstance(value, Space):
            if value.build is None:
                raise UsageError(f"the space {name} makes no inputs; add `.building(function)` to it")
            yield name, lambda differs: explore_space(value, code, differs, tries), True
        elif hypothesis and isinstance(value, hypothesis.SearchStrategy):
            yield name, lambda differs: explore_strategy(value, load(self._printer), differs, tries), False
        elif isinstance(value, list | tuple) and value:
            for index, item in enumerate(value):
                yield from self._sources(item, f"{name}[{index}]", code.then(f"[{index}]"))
        else:
            raise UsageError(f"`search` must name a Space or a Hypothesis strategy, and {name} is {value!r:.60}")

    def _ways(self, pipeline: str | None, only_replay: bool = False, is_built: bool = False) -> dict[str, Way]:
        calling = self._calling
        callee = reference(pipeline) if pipeline else spell_pass(self._request.pass_)
        ways: dict[str, Way] = {}
        if not only_replay:
            ways[f"{callee.source}(input)"] = partial(calling.returning, callee)
            ways[f"{callee.source}(input), in place"] = partial(calling.in_place, callee)
        if calling.replay:
            label = f"{calling.replay.source}({callee.source}, text)"
            replaying: dict[str, Way] = {label: partial(calling.replaying, callee, is_pipeline=bool(pipeline))}
            # `replay` knows how this compiler's passes are called, and a plain call is only a guess.
            ways = ways | replaying if pipeline else replaying | ways
        if is_built and pipeline:
            ways["the builder alone"] = calling.as_built
        return ways

    def _first_that_works(
        self, inputs: str, explore: Explore, pipeline: str | None, ways: dict[str, Way]
    ) -> Iterator[Witness]:
        request = self._request
        mutant = request.unwired if pipeline and request.unwired else request.pass_.name
        for label, way in ways.items():
            attempt = Attempt(inputs, label)
            self._attempts.append(attempt)
            differs = Comparator(mutant, way, attempt, request.marker, _SECONDS_FOR_A_WAY)
            with suppress(GaveUp):
                explore(differs)
            if differs.witness:
                yield replace(differs.witness, pipeline=pipeline)
            if attempt.has_worked:
                return
