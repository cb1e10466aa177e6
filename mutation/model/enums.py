"""The fixed vocabulary of results, locks and reports."""

from enum import Enum, StrEnum, auto


class Extent(Enum):
    """How much of a pass a mutant takes away. That is all that the search has to know of its kind."""

    EVERY_CALL = auto()
    PIPELINES = auto()  # all the calls that pipelines make
    ONE_PLACE = auto()  # the calls from one place in a pipeline
    INSIDE = auto()  # a piece of its own code; the pass still runs


class Kind(StrEnum):
    """The change that a mutant makes to a pass. `kinds/` has the module of each."""

    OFF = "off", Extent.EVERY_CALL
    UNWIRED = "unwired", Extent.PIPELINES
    SLOT = "slot", Extent.ONE_PLACE
    GUARD = "guard", Extent.INSIDE
    BOUNDARY = "boundary", Extent.INSIDE
    BRANCH = "branch", Extent.INSIDE
    STEP = "step", Extent.INSIDE

    _extent: Extent

    def __new__(cls, name: str, extent: Extent = Extent.INSIDE) -> "Kind":
        """Makes a member from a pair such as `"off", Extent.EVERY_CALL`, so that its value is the string alone."""
        kind = str.__new__(cls, name)
        kind._value_ = name
        kind._extent = extent
        return kind

    @property
    def stands_for_pass(self) -> bool:
        """Whether its verdict is the verdict of the pass. Every pass has one such mutant, with the pass's own name."""
        return self._extent is Extent.EVERY_CALL

    @property
    def removes_pass(self) -> bool:
        """Whether it takes the pass out as a whole, from every caller or from all pipelines."""
        return self._extent in (Extent.EVERY_CALL, Extent.PIPELINES)

    @property
    def is_in_pipeline(self) -> bool:
        """Whether it leaves out only calls that a pipeline makes, so that a test's own calls still work."""
        return self._extent in (Extent.PIPELINES, Extent.ONE_PLACE)

    @property
    def is_like_off_in_pipelines(self) -> bool:
        """Whether it does just what `off` does, in a test that reaches the pass only through pipelines.

        That is so of `unwired`, which can therefore share the trials of `off` in such tests.
        """
        return self._extent is Extent.PIPELINES

    @property
    def is_inside_pass(self) -> bool:
        """Whether it changes a piece of the pass's own code, and lets the pass run."""
        return self._extent is Extent.INSIDE


INSIDE = "inside"  # the word that stands for all of `INSIDE_KINDS`, wherever a user lists kinds
INSIDE_KINDS = tuple(kind for kind in Kind if kind.is_inside_pass)


class Verdict(StrEnum):
    """What the tests make of a mutant, worst first."""

    NEVER_CALLED = "never-called"
    NEVER_FIRED = "never-fired"
    MISSED = "missed"
    UNKNOWN = "unknown"
    CAUGHT = "caught"

    @property
    def rank(self) -> int:
        """A key that sorts the worst verdict first."""
        return list(Verdict).index(self)

    @property
    def is_gap(self) -> bool:
        """Whether it is certain that no test catches the mutant."""
        return self not in (Verdict.CAUGHT, Verdict.UNKNOWN)


class How(StrEnum):
    """How a test fails, the strongest proof first."""

    ASSERTION = "assertion"
    EXCEPTION = "exception"
    CRASH = "crash"
    TIMEOUT = "timeout"

    @property
    def rank(self) -> int:
        """A key that sorts the strongest proof first."""
        return list(How).index(self)

    @property
    def ends_process(self) -> bool:
        """Whether the test process is gone after such a failure, so that later tests need a new one."""
        return self in (How.CRASH, How.TIMEOUT)


def pass_of(mutant: str) -> str:
    """The name of the pass that a mutant changes: `fold` for `fold@slot:2`, and for `fold` itself."""
    return mutant.partition("@")[0]


def kind_of(mutant: str) -> Kind | None:
    """The kind in a mutant's name: `off` for a bare `PASS`, else what follows the `@`. None if that is no kind."""
    kind = mutant.partition("@")[2].partition(":")[0] or Kind.OFF
    return Kind(kind) if kind in set(Kind) else None
