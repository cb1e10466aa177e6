"""`PASS@unwired`: no pipeline runs the pass, but a test or another pass that calls it still gets its work."""

from collections.abc import Iterator, Sequence
from types import FrameType

from ..model.catalog import Mutant, Pass, PipelineEntry
from ..model.enums import Kind, Verdict
from .interface import Editor, FoundPass, MutantKind, RunningPipeline

_ADVICE = {
    Verdict.NEVER_CALLED: "no test reaches it through a pipeline. Wire it in, or test it through one.",
    Verdict.NEVER_FIRED: "a pipeline calls it in {tests} to no effect. Give that an input which it rewrites.",
    Verdict.MISSED: "it could leave the pipeline unnoticed. Assert on its work in a pipeline's output{hint}.",
}


class Unwired(MutantKind):
    """Leaves out every call that a pipeline makes."""

    advice = _ADVICE

    def find(self, found: FoundPass) -> Iterator[Mutant]:
        """Gives the pass one such mutant, if probes or the compiler itself can tell a pipeline's calls from others.

        A pass that no pipeline names gets one too, since the report must show that it is not wired in.
        """
        pass_ = found.pass_
        name = f"{pass_.name}@unwired"
        if found.entries:
            first = found.entries[0]
            yield Mutant(name, Kind.UNWIRED, first.file, first.line)
        elif found.pipeline:
            yield Mutant(name, Kind.UNWIRED, found.pipeline.file, found.pipeline.first_line)
        elif pass_.spec.unwired:
            yield Mutant(name, Kind.UNWIRED, pass_.file, pass_.line)

    def needs_routes(self, passes: Sequence[Pass]) -> bool:
        """Has the calls in the pipelines watched if a pass is a generator or a coroutine.

        Such a pass may start only after its pipeline has returned, when the stack no longer shows who called it.
        """
        return any(site.is_lazy for pass_ in passes for site in pass_.sites)

    def for_pipeline_call(
        self, mutants: Sequence[Mutant], run: RunningPipeline, callers: Sequence[FrameType]
    ) -> Mutant:
        """The pass's only mutant of this kind, wherever in the pipeline the call comes from."""
        return mutants[0]

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Makes the mutant in the source, for the audit: deletes the pass at all its places in the pipelines.

        Those places are read from the pass's `slot` mutants, so the catalog must have been made with that kind.
        """
        pass_ = editor.catalog.pass_of(mutant.name)
        for other in editor.catalog.mutants_of([pass_.name]):
            if isinstance(other.place, PipelineEntry):
                editor.delete_from_pipeline(pass_, other.place)


IMPLEMENTATION = Unwired()
