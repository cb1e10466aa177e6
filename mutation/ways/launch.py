"""The way for an entry with `switch_env` or `switch_flag`: the test process starts with a variable or a flag."""

from collections.abc import Sequence

from ..model.catalog import Catalog, Mutant
from ..model.config import PassSpec
from .way import Editor, Settings, Switch, set_by_hand

_ONE_NAME = "{name}"
_ALL_NAMES = "{names}"


class LaunchSwitch(Switch):
    """The entry's variables and flags, with the names of the passes filled in."""

    is_lasting = True
    needs_new_process = True

    @staticmethod
    def is_asked_for(spec: PassSpec) -> bool:
        """Whether the `[[passes]]` entry has the key `switch_env` or `switch_flag`."""
        return bool(spec.switch_env or spec.switch_flag)

    @property
    def takes_several(self) -> bool:
        """Whether several passes can be off at once. Not if a variable has {name}, which holds a single pass."""
        return not any(_ONE_NAME in text for _, text in self.pass_.spec.switch_env)

    @property
    def can_be_set_late(self) -> bool:
        """Whether it can be set between two tests.

        A variable still reaches the programs that a test starts, but the runner has long read its flags.
        """
        return not self.pass_.spec.switch_flag

    def settings(self, names: Sequence[str]) -> Settings:
        """The variables and flags that make the compiler leave out the passes with these names.

        Flags with {name} are repeated for each name. Everywhere else, the names are listed with commas.
        """
        spec = self.pass_.spec
        listed = ",".join(names)
        variables = [(variable, _filled(text, listed, listed)) for variable, text in spec.switch_env]
        repeats_flags = any(_ONE_NAME in word for word in spec.switch_flag)
        flags = []
        for name in names if repeats_flags else [listed]:
            flags += [_filled(word, name, listed) for word in spec.switch_flag]
        return Settings(tuple(variables), tuple(flags))

    def edit(self, mutant: Mutant, catalog: Catalog, editor: Editor) -> None:
        """Has the audit make the mutant as a person would, by setting the same variables and flags."""
        set_by_hand(self.settings(self.pass_.switch_names), self.pass_, editor)


def _filled(text: str, name: str, listed: str) -> str:
    """A configured flag or value, with `name` for its {name} and `listed` for its {names}."""
    return text.replace(_ALL_NAMES, listed).replace(_ONE_NAME, name)
