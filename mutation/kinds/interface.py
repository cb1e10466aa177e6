"""What a kind of mutant provides, and what discovery, the probes and the audit hand it for that."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping, Sequence
from types import FrameType
from typing import Any, NamedTuple, Protocol

from ..model.catalog import Catalog, Mutant, Pass, PipelineEntry
from ..model.enums import Verdict
from ..model.site import Position, Site


class MutantKind:
    """One kind of mutant, from finding it to the advice on its gaps.

    Every kind has `advice` and `edit`. The rest depends on how much of a pass it takes away:

    - One that leaves out calls has `find`, and `for_pipeline_call` if those are a pipeline's calls.
    - One that changes the pass's own code has `node_types`, `find_at`, `add_probe` and `make_probes`.
    """

    # For each verdict that is a gap: what it means, and what to do. `{tests}` becomes a count such as "3 tests", and
    # `{hint}` names the cheapest of them.
    advice: Mapping[Verdict, str]

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Makes the mutant by editing the compiler's source, as a person would.

        A run makes mutants through probes, the code that passcov inserts at import. The audit checks those against this
        edit, so the edit must not be derived from them.
        """
        raise NotImplementedError

    # For a kind that leaves out calls

    def find(self, found: FoundPass) -> Iterable[Mutant]:
        """The mutants of this kind that the pass has."""
        return ()

    def needs_routes(self, passes: Sequence[Pass]) -> bool:
        """Whether this kind needs passcov to watch the loops and calls inside the pipelines and their helpers.

        The lines of those functions are the catalog's `routes`. `passes` are all that were found.
        """
        return False

    def for_pipeline_call(
        self, mutants: Sequence[Mutant], run: RunningPipeline, callers: Sequence[FrameType]
    ) -> Mutant | None:
        """Which of one pass's `mutants` would leave out the call that a pipeline is making now.

        `callers` are the frames from the pass's caller up to the pipeline. This runs in every such call.
        """
        return None

    # For a kind that changes the pass's own code

    node_types: tuple[type[ast.stmt | ast.expr], ...] = ()  # the syntax nodes at which it looks for mutants

    def find_at(self, node: Any, found: FoundPass) -> Iterable[Candidate]:
        """The mutants at one node of the pass's code, which has one of the `node_types`."""
        return ()

    def add_probe(self, node: Any, mutants: Mapping[int, Mutant], probe: ProbeCall) -> None:
        """Changes the node in place, so that it asks at run time whether one of its mutants is on.

        `mutants` are those that `find_at` gave for the node, by their numbers. A helper that several passes use has
        them once for each pass. The node's children have their probes already.

        Kinds that share a node probe it in the order of `Kind`. So one that reads the node's shape, as `guard` does,
        must stand before one that wraps its parts.
        """
        raise NotImplementedError

    def make_probes(self, recorder: Recorder) -> object:
        """The object whose methods the code that `add_probe` inserted calls at run time. Each process makes one."""
        raise NotImplementedError


class FoundPass(NamedTuple):
    """A pass, with what discovery has learnt about its places."""

    pass_: Pass
    pipeline: Site | None = None  # the first pipeline, if probes can leave out the pipelines' calls of this pass
    entries: Sequence[PipelineEntry] = ()  # where the pipelines name it, in the order in which they run
    own_functions: frozenset[str] = frozenset()  # but the one being searched, as called: `_fold`, `self._visit`


class Candidate(NamedTuple):
    """A change to one node of a pass's code. Discovery names it, and so makes it a mutant."""

    code: ast.AST  # the code that it changes, whose hash goes into its name
    line: int  # the line that reports point at
    diff: tuple[str, str]
    comment_lines: Sequence[int]  # the lines on which `# passcov: skip` leaves it out
    part: int = 0  # which of the node's operands or cases it changes
    suffix: str = ""  # the end of its name, where the same code has several mutants
    may_have_effects: bool = False  # it also matters in a test where it does not fire


def lines_of(node: ast.stmt | ast.expr) -> range:
    """The numbers of all the lines that the node stands on."""
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


class ProbeCall(Protocol):
    """Builds the syntax of a probe."""

    def __call__(self, method: str, *arguments: Any) -> ast.Call:
        """A call of a method of what `make_probes` gives. Each argument is an expression, or else a constant."""


class Recorder(Protocol):
    """The trial's flags, as the probes of a kind use them."""

    def is_watching(self) -> bool:
        """Whether firings are being recorded. If not, a probe can save the work of telling them."""

    def reach(self, number: int, fires: bool = False) -> bool:
        """Records that the place of the mutant with this number is running, and tells whether the mutant is on.

        `fires` says that the mutant would make a difference here.
        """


class RunningPipeline(Protocol):
    """One call of a pipeline, while it lasts."""

    turns: dict[FrameType, int]  # for each frame with a loop over passes, how many turns that loop has begun
    memory: dict[str, Any]  # what a kind keeps between two calls of a pass, under the name of a mutant


class SourceFile(Protocol):
    """A file that the audit is editing. Nodes and offsets are always those of the text before the edit."""

    text: str

    def node_at(self, position: Position, node_type: Any = ...) -> Any:
        """The innermost node, of `node_type` if one is given, that has just this position."""

    def span(self, node: ast.stmt | ast.expr | ast.pattern) -> tuple[int, int]:
        """Where the node starts and ends in `text`."""

    def source(self, node: ast.stmt | ast.expr) -> str:
        """The node as it is written."""

    def replace(self, node: ast.stmt | ast.expr, new: str) -> None:
        """Puts other code in the node's place."""

    def change(self, start: int, end: int, new: str) -> None:
        """Puts other code in the place of a range of `text`."""


class Editor(Protocol):
    """What the audit can do to the compiler's source. A method raises if a person could not do the same."""

    catalog: Catalog

    def file(self, path: str) -> SourceFile:
        """The file, with the changes that have been made to it so far."""

    def delete_rule(self, pass_: Pass) -> bool:
        """Deletes a rule's item from its table, and tells whether the pass has such an item."""

    def return_early(self, pass_: Pass) -> None:
        """Makes each function of the pass return its no-op at once."""

    def delete_from_pipeline(self, pass_: Pass, entry: PipelineEntry) -> None:
        """Takes the pass out of a pipeline at one place."""
