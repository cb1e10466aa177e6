"""`PASS`: the pass does nothing, whoever calls it.

It needs no probes of its own. The pass's way (`ways/`) switches it off and watches it.
"""

from collections.abc import Iterator

from ..model.catalog import Mutant
from ..model.enums import Kind, Verdict
from .interface import Editor, FoundPass, MutantKind

_ADVICE = {
    Verdict.NEVER_CALLED: "no test reaches it. Wire it in, or test it.",
    Verdict.NEVER_FIRED: "it is called in {tests} and changes nothing. Give it an input that it rewrites.",
    Verdict.MISSED: "it fires in {tests}, and all pass without it. Assert on what it does{hint}.",
}


class Off(MutantKind):
    """The mutant whose verdict is that of the pass."""

    advice = _ADVICE

    def find(self, found: FoundPass) -> Iterator[Mutant]:
        """Gives the one mutant that switches the whole pass off, which has the pass's own name."""
        pass_ = found.pass_
        yield Mutant(pass_.name, Kind.OFF, pass_.file, pass_.line)

    def edit(self, mutant: Mutant, editor: Editor) -> None:
        """Switches the pass off in the source, for the audit: a rule is deleted, and any other returns at once."""
        pass_ = editor.catalog.pass_of(mutant.name)
        if not editor.delete_rule(pass_):
            editor.return_early(pass_)


IMPLEMENTATION = Off()
