"""What a test process reports beside its outcomes, since it does not fit into a flag."""

from dataclasses import dataclass

from .noop import Product, Replacement, Shape, Sketch
from .outcome import Event, Outcome
from .site import Resets


@dataclass(frozen=True)
class Returned:
    """What one call of a pass returned."""

    pass_name: str
    function: str
    sketch: Sketch
    idle: bool
    product: Product | None = None  # the result, if it looks like a lowering's
    is_ordinary: bool = False  # the call shows that it is no lowering, as by changing its IR or returning a flag
    found_nothing: bool = False  # the result is empty though the IR is not, as that of an analysis may be
    replacement: Replacement | None = None  # the result, if it looks like nodes to put in place of the IR
    has_fired: bool = False  # the pass has been seen to, in this call or an earlier one
    may_stand_for_other_code: bool = False  # the result may replace two operands, say, and not the IR
    shows_its_ir: bool = False  # the call changed its IR in place, or gave it back as it was
    writes_elsewhere: bool = False  # its work may be in another place than its IR or its result
    builds_from_operands: bool = False  # it is a constructor such as `add(a, b)`, for which no argument is a no-op
    wraps_its_ir: bool = False  # it may be a constructor too, such as `neg(a)`
    may_delete_its_ir: bool = False  # the result is None, and no caller comes back to the node
    resets_left: Resets = ()  # those of the method's resets that still held when it returned
    declines_with: Shape | None = None  # its IR, where to return that is its only way to do nothing


@dataclass(frozen=True)
class Declined:
    """A function of a pass has raised an exception that its caller awaits, as a rule does that declines so."""

    pass_name: str
    function: str


@dataclass(frozen=True)
class Sample:
    """The IR's text around one call of a pass."""

    pass_name: str
    position: int  # of the test, in its trial
    before: str
    after: str


@dataclass(frozen=True)
class Rewrite:
    """One call of a pass: digests of the IR that it was given, and of what it left."""

    pass_name: str
    position: int  # of the test, in its trial
    before: str
    after: str
    is_printed: bool = True  # the digests are of the IR's text, and not of its objects' attributes
    before_text: str | None = None
    after_text: str | None = None
    may_be_report: bool = False  # the IR is as it was, and `after` is of a result that is no IR, such as statistics

    @property
    def is_idle(self) -> bool:
        """Whether the call left the IR as it was."""
        return self.before == self.after


@dataclass(frozen=True)
class Unrecorded:
    """A call of a pass gave no `Rewrite`, since its IR could not be compared."""

    pass_name: str
    position: int  # of the test, in its trial
    cause: str


@dataclass(frozen=True)
class Remark:
    """Why something about a pass could not be seen or done."""

    pass_name: str
    about: Event
    text: str


@dataclass(frozen=True)
class Warned:
    """The compiler has this to tell the user, by a line `warning TEXT` in its trace."""

    text: str


@dataclass(frozen=True)
class Read:
    """The tests read this file or folder."""

    path: str | None  # None for a program or a server, which may read anything


@dataclass(frozen=True)
class Wrote:
    """The tests opened this file to write it. What they read of it after emptying it is no `Read`."""

    path: str


@dataclass(frozen=True)
class Opened:
    """A test or the compiler opened this data file."""

    position: int  # of the test, in its trial
    path: str
    opener: str  # the line of code that did
    is_new: bool  # it was written during this run
    own_folder: str | None  # the outermost around it that could be hidden with it


@dataclass(frozen=True)
class Launched:
    """The programs of one command that a test started."""

    position: int  # of the test, in its trial
    programs: frozenset[str]


@dataclass(frozen=True)
class Sent:
    """What code that `suggest` put into a test has found there."""

    position: int  # of the test, in its trial
    content: object


@dataclass(frozen=True)
class SessionEnded:
    """The runner has ended its session."""

    exit_code: int


@dataclass(frozen=True)
class VersionUsed:
    """Which version of the compiler a trial really ran, where it was to run the old one."""

    new_sources: tuple[str, ...]  # the changed files that some process read as they are now
    has_started_old_build: bool


@dataclass(frozen=True)
class Detour:
    """How a test ended with one mutant, in the state that the trial's earlier tests had left."""

    mutant: str
    outcome: Outcome


Note = (
    Declined
    | Returned
    | Sample
    | Rewrite
    | Unrecorded
    | Remark
    | Warned
    | Read
    | Wrote
    | Opened
    | Launched
    | Sent
    | SessionEnded
    | VersionUsed
    | Detour
)
