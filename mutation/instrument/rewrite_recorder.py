"""Records what each call of a pass makes of its IR, so that two runs of a test can be compared."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

from ..model.catalog import Pass
from ..model.notes import Rewrite, Unrecorded
from ..model.result import MAX_EXAMPLE
from ..model.trial import WatchLevel
from ..protocol.shared_flags import KEEPS_TEXT, WATCH_LEVEL, SharedFlags
from .addresses import scatter_addresses
from .allowance import Allowance
from .call import Call
from .fingerprint import Printed, of_any, text_of
from .firing import Left, Look
from .ir_observer import TOO_COSTLY, IrObserver
from .structure import Effort, UnseeableError, structure

_WIDE_LOOKS = 8  # so many of a function's first calls may show that another argument is its IR
_MAX_CAUSE = 200


class RewriteRecorder:
    """Sends passcov a `Rewrite` for each different call of the passes that a trial records.

    Where an IR cannot be compared, it sends an `Unrecorded` with the cause.
    """

    def __init__(self, shared: SharedFlags, observer: IrObserver) -> None:
        """Reports to the trial's flags, `shared`. The `observer` keeps the probes quiet while an IR is printed."""
        self._shared = shared
        self._observer = observer
        self._allowance = Allowance()
        self._sent: set[Rewrite | Unrecorded] = set()
        # For each function of a pass, by the names of both:
        self._calls: Counter[tuple[str, str]] = Counter()
        self._ir_names: dict[tuple[str, str], str] = {}  # the parameter that has turned out to be its IR

    def look_before(self, call: Call) -> Look | None:
        """Takes the IR's fingerprint as a call begins. None where that cannot be done."""
        function = call.pass_.name, call.site.name
        if self._ir_names.get(function) in call.arguments:
            call.move_ir(self._ir_names[function])
        self._calls[function] += 1
        with self._looking(call.pass_):
            if call.fires == "unseen":
                raise UnseeableError('it has `fires = "unseen"`')
            is_wide = self._calls[function] <= _WIDE_LOOKS
            return Look(call, self._by_structure, is_wide, is_for_comparing=True)
        return None

    def record(self, call: Call, look: Look, error: type[BaseException] | None) -> None:
        """Records what the call has left, as it ends. One that raised has left the type of its `error`."""
        with self._looking(call.pass_):
            exception = None if error is GeneratorExit else error
            left = Left(f"raises {exception.__name__}") if exception else look.what_is_left()
            self._send_rewrite(call.pass_, look.before, left)
        if call.ir_name:
            self._ir_names[call.pass_.name, call.site.name] = call.ir_name

    def record_rule(self, rule: Pass, given: Any, result: Any) -> None:
        """Records that a rule in a table has made `result` of the node that it was `given`."""
        with self._looking(rule):
            before, after = (of_any(value, rule.spec.fingerprint, self._by_structure) for value in (given, result))
            self._send_rewrite(rule, before, Left(after))

    @property
    def _by_structure(self) -> bool:
        return self._shared.bytes[WATCH_LEVEL] == WatchLevel.STRUCTURE

    @contextmanager
    def _looking(self, pass_: Pass) -> Iterator[None]:
        """A context for looking at a pass's IR. An exception in it never reaches the test, and is reported instead."""
        scatter_addresses()
        walked_before = Effort.objects
        with self._observer.looking_at(call=None, numbers=[]):
            try:
                yield
            except Exception as error:
                cause = str(error) if isinstance(error, UnseeableError) else f"{type(error).__name__}: {error}"
                self._send(Unrecorded(pass_.name, self._shared.position, cause[:_MAX_CAUSE]))
        self._allowance.charge(pass_, self._shared.position, Effort.objects - walked_before)

    def can_afford(self, pass_: Pass) -> bool:
        """Whether the pass's IR may still be looked at. Once that has cost too much, passcov is told."""
        if self._allowance.is_spent(pass_):
            self._send(Unrecorded(pass_.name, self._shared.position, TOO_COSTLY))
            return False
        return True

    def _send_rewrite(self, pass_: Pass, before: object, left: Left) -> None:
        """Sends the digests of the fingerprints around a call, with their texts if the trial asks for those."""
        before_text, after_text = text_of(before), text_of(left.fingerprint)
        rewrite = Rewrite(
            pass_.name,
            self._shared.position,
            digest_of(before),
            digest_of(left.fingerprint),
            is_printed=before_text is not None and after_text is not None,
            may_be_report=left.may_be_report,
        )
        size = len(before_text or "") + len(after_text or "")
        if self._shared.bytes[KEEPS_TEXT] and size <= MAX_EXAMPLE:
            rewrite = replace(rewrite, before_text=before_text, after_text=after_text)
        self._send(rewrite)

    def _send(self, note: Rewrite | Unrecorded) -> None:
        if note not in self._sent:
            self._sent.add(note)
            self._shared.notes.append(note)


class Recorded:
    """The context of one call of a pass, `running`, with the recorder's looks at the IR around it."""

    def __init__(self, running: AbstractContextManager[None], call: Call, recorder: RewriteRecorder) -> None:
        self._running = running
        self._call = call
        self._recorder = recorder
        self._look: Look | None = None

    def __enter__(self) -> None:
        self._running.__enter__()
        self._look = self._recorder.look_before(self._call)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: Any) -> None:
        self._running.__exit__(kind, error, traceback)
        if self._look:
            self._recorder.record(self._call, self._look, kind)


def digest_of(fingerprint: object) -> str:
    """A short text that is equal for equal fingerprints, also in another test process."""
    if isinstance(fingerprint, Printed):
        return digest_of(fingerprint.key)
    text = fingerprint if isinstance(fingerprint, str) else str(structure([fingerprint]))
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=8).hexdigest()
