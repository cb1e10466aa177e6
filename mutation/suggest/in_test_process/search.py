"""The search for an input on which a pass matters. It runs as a test, to see the compiler as the tests do."""

import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...discovery.objects import load
from ...model.catalog import Pass
from ...support.errors import UsageError
from ...sweep import Space
from .codegen import Code, reference, spell_pass
from .compare import Attempt, Comparator, CrashMarker, Find, GaveUp
from .inputs import explore_space, explore_strategy, explore_texts
from .recipes import NO_TEXT, RecipeMaker, Recipes, is_short

REQUEST_FILE = "request"
ANSWER_FILE = "answer"
# The test that runs the search. Its folder also holds the two files.
SEARCH_TEST = f"""\
from pathlib import Path

from {__name__} import search_for_input


def test_search():
    search_for_input(Path(__file__).parent)
"""


@dataclass(frozen=True)
class SearchRequest:
    """What passcov asks a test process to search for."""

    pass_: Pass
    pipelines: tuple[str, ...]
    unwired: str | None  # that mutant's name, where it is configured
    only_pipelines: bool  # a direct call is of no use, since the pass itself is caught
    texts: tuple[str, ...]  # on which it fired, smallest first
    tries: int
    marker: CrashMarker
    inside: str | None = None  # the mutant inside the pass that must make a difference, in place of the whole pass


@dataclass(frozen=True)
class SearchAnswer:
    """What a search found, and what it tried."""

    finds: tuple[Find, ...] = ()  # the best first
    attempts: tuple[Attempt, ...] = ()
    error: UsageError | None = None


@dataclass(frozen=True)
class _InputSource:
    """The texts on which the pass fired, a space, or a strategy."""

    name: str  # for messages
    explore: Callable[[Comparator], None]
    has_builder: bool = False  # which may run the compiler itself


def search_for_input(folder: Path) -> None:
    """Searches for an input on which a pass makes a difference, from inside a pytest test that passcov has written.

    It reads the pickled request in the folder, and writes the answer beside it.
    """
    request: SearchRequest = pickle.loads((folder / REQUEST_FILE).read_bytes())
    try:
        answer = _InputSearch(request, request.pass_.spec.fingerprint).answer()
        # A fingerprint need not be text, and the IR may print well enough by itself.
        if not answer.finds and any(attempt.first_error == NO_TEXT for attempt in answer.attempts):
            answer = _InputSearch(request, "str").answer()
    except UsageError as error:
        answer = SearchAnswer(error=error)
    (folder / ANSWER_FILE).write_bytes(pickle.dumps(answer))


class _InputSearch:
    """One search, with one function to print the IRs. Where a `pipeline` is None, the pass is called directly."""

    def __init__(self, request: SearchRequest, fingerprint: str) -> None:
        """`fingerprint` names the function that gives an IR's text, where "auto" means `str`."""
        self._request = request
        self._spec = request.pass_.spec
        printer = "str" if fingerprint == "auto" else fingerprint
        self._printer = printer if ":" in printer else f"builtins:{printer}"
        replay = self._spec.replay
        if replay and not callable(load(replay)):
            raise UsageError(f"`replay = {replay!r}` is not a function")
        self._recipes = Recipes(reference(self._printer), reference(replay) if replay else None)
        self._attempts: list[Attempt] = []

    def answer(self) -> SearchAnswer:
        """Looks for inputs on which the pass makes a difference, in the two ways that the user can configure.

        `replay` runs the IR texts on which it fired in the tests. `search` makes new inputs, and is left out if
        `replay` gave a short test that catches all there is to catch.
        """
        finds = self._replayed()
        if self._spec.search and not any(map(self._is_good_enough, finds)):
            # Only a test through a pipeline catches `unwired`. If that is wanted, and `replay` has found some input
            # already, a second test that calls the pass itself would add nothing.
            may_be_direct = not (finds and self._request.unwired)
            if searched := self._searched(self._spec.search, may_be_direct):
                finds.insert(0, searched)
        return SearchAnswer(tuple(finds), tuple(self._attempts))

    def _is_good_enough(self, find: Find) -> bool:
        """Whether an input from the existing tests will do for a new one, so that no other need be searched for.

        It must be short. If the mutant `unwired` is configured, which takes the pass out of the pipelines only, it must
        also go through a pipeline.
        """
        catches_all = bool(find.pipeline) or not self._request.unwired
        return catches_all and is_short(find.recipe.before or "")

    def _replayed(self) -> list[Find]:
        """Finds inputs for a new test by running the IR texts on which the pass fired through the user's `replay`.

        They go through each pipeline if the mutant `unwired` is configured, and then to the pass directly.
        """
        request = self._request
        if not (self._spec.replay and request.texts):
            return []
        source = _InputSource("the inputs on which it fires", partial(explore_texts, request.texts))
        pipelines: list[str | None] = list(request.pipelines) if request.unwired else []
        if not request.only_pipelines:
            pipelines.append(None)
        finds = [self._first_find(source, pipeline, self._replaying(pipeline)) for pipeline in pipelines]
        return [find for find in finds if find]

    def _searched(self, search: str, may_be_direct: bool) -> Find | None:
        """The first input on which the pass makes a difference, from the spaces or strategies that `search` names.

        Pipelines come first, since only a test through one notices the pass leaving it. The pass itself is called last,
        and only if `may_be_direct`.
        """
        sources = list(self._sources(load(search), search, reference(search)))
        pipelines: list[str | None] = list(self._request.pipelines)
        if may_be_direct and not self._request.only_pipelines:
            pipelines.append(None)
        for pipeline in pipelines:
            for source in sources:
                if find := self._first_find(source, pipeline, self._all_ways(pipeline, source)):
                    return find
        return None

    def _sources(self, value: Any, name: str, code: Code) -> Iterator[_InputSource]:
        """The sources of inputs in what the `search` key names: a `Space`, a Hypothesis strategy, or a list of them.

        `name` is what messages call the value, and `code` is how a test would get it.
        """
        tries = self._request.tries
        strategies = sys.modules.get("hypothesis.strategies")
        if isinstance(value, Space):
            if value.build is None:
                raise UsageError(f"the space {name} makes no inputs; add `.building(function)` to it")
            yield _InputSource(name, partial(explore_space, value, code, tries), has_builder=True)
        elif strategies and isinstance(value, strategies.SearchStrategy):
            yield _InputSource(name, partial(explore_strategy, value, load(self._printer), tries))
        elif isinstance(value, list | tuple) and value:
            for index, item in enumerate(value):
                yield from self._sources(item, f"{name}[{index}]", code.then(f"[{index}]"))
        else:
            raise UsageError(f"`search` must name a Space or a Hypothesis strategy, and {name} is {value!r:.60}")

    def _callee(self, pipeline: str | None) -> Code:
        """Source for what a test calls: this pipeline, or with None the pass itself."""
        return reference(pipeline) if pipeline else spell_pass(self._request.pass_)

    def _replaying(self, pipeline: str | None) -> dict[str, RecipeMaker]:
        """The way to run an input through the user's `replay` function, or no way if none is configured.

        It maps a name for messages to the function that writes the test code. With no pipeline, it runs the pass
        itself.
        """
        recipes = self._recipes
        if recipes.replay is None:
            return {}
        callee = self._callee(pipeline)
        name = f"{recipes.replay.source}({callee.source}, text)"
        return {name: partial(recipes.replaying, callee, is_pipeline=bool(pipeline))}

    def _all_ways(self, pipeline: str | None, source: _InputSource) -> dict[str, RecipeMaker]:
        """The guesses at how a test can run this source's inputs through a pipeline, or with None through the pass.

        Each maps a name for messages to the function that writes the test code. The likeliest comes first.
        """
        callee = self._callee(pipeline)
        plain_calls: dict[str, RecipeMaker] = {
            f"{callee.source}(input)": partial(self._recipes.returning, callee),
            f"{callee.source}(input), in place": partial(self._recipes.in_place, callee),
        }
        if pipeline is None:
            # `replay` knows how this compiler's passes are called, and a plain call is only a guess.
            return self._replaying(pipeline) | plain_calls
        ways = plain_calls | self._replaying(pipeline)
        if source.has_builder:
            ways["the builder alone"] = self._recipes.as_built
        return ways

    def _first_find(self, source: _InputSource, pipeline: str | None, ways: Mapping[str, RecipeMaker]) -> Find | None:
        """An input from the source on which the pass makes a difference, or None.

        The `ways` are guesses at how to call the compiler. They are tried in order, and the first in which any input
        runs without an error is taken to be right, whether or not it finds one.
        """
        request = self._request
        mutant = request.unwired if pipeline and request.unwired else request.inside or request.pass_.name
        for name, make_recipe in ways.items():
            attempt = Attempt(source.name, name)
            self._attempts.append(attempt)
            comparator = Comparator(mutant, make_recipe, attempt, request.marker)
            with suppress(GaveUp):
                source.explore(comparator)
            if comparator.last_find:
                return replace(comparator.last_find, pipeline=pipeline)
            if attempt.has_worked:
                break
        return None
