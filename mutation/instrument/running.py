"""What lasts for as long as one call of a pass does."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable
from contextlib import AbstractContextManager
from types import FrameType
from typing import Any

from .call import Call
from .ir_observer import IrObserver
from .returns import MISSING


class Running:
    """The context of one call of a pass: it lists the call among `calls`, and has the observer look before and after.

    `numbers` are the mutants for which to look; with none, the IR is left alone. This is a plain class because
    `contextmanager` sets attributes on the pass's exceptions, which may be frozen.
    """

    def __init__(self, calls: dict[FrameType, Call], call: Call, observer: IrObserver, numbers: list[int]) -> None:
        """`calls` holds the process's running calls by their frames, which is how the other probes find this one."""
        self._calls = calls
        self._call = call
        self._observer = observer
        self._numbers = numbers

    def __enter__(self) -> None:
        self._calls[self._call.frame] = self._call
        if self._numbers:
            self._observer.before(self._call, self._numbers)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> None:
        call = self._call
        del self._calls[call.frame]
        if kind is GeneratorExit and call.yielded is not None:
            call.yielded.append(MISSING)  # its caller did not read it to the end
        if self._numbers:
            self._observer.after(call, self._numbers, kind, error)


class InLambda:
    """Holds the context of a call open while a lambda's body is evaluated, as a `with` would.

    Only the lambda's stack of values refers to this object. If the body raises, it is dropped and so ends the call.
    """

    def __init__(self, running: AbstractContextManager[None], calls: dict[FrameType, Call], frame: FrameType) -> None:
        """Enters `running`, the context of the lambda's call, and picks up the record that it puts into `calls`."""
        self._running: AbstractContextManager[None] | None = None
        running.__enter__()
        self._running = running
        self._call = calls.get(frame)

    def leave(self, result: Any) -> Any:
        """Ends the call with the value of the lambda's body, and hands that on."""
        if self._call:
            self._call.result = result
        self._end(None)
        return result

    def __del__(self) -> None:
        self._end(Exception)

    def _end(self, kind: type[BaseException] | None) -> None:
        """Leaves the context, unless that is done already. `kind` is the exception that ended the call, if any."""
        running, self._running = self._running, None
        if running:
            running.__exit__(kind, None, None)


async def as_async(items: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Any]:
    """Yields the items to an `async for`, whether or not they come asynchronously."""
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item
