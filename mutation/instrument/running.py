"""What lasts for as long as one call of a pass does."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable
from contextlib import AbstractContextManager
from types import FrameType
from typing import Any

from .call import Call
from .ir_observer import IrObserver
from .returns import MISSING


class Running:
    """A plain class: `contextmanager` would set attributes on the pass's exceptions, which may be frozen."""

    def __init__(self, calls: dict[FrameType, Call], call: Call, observer: IrObserver, numbers: list[int]) -> None:
        self._calls, self._call, self._observer, self._numbers = calls, call, observer, numbers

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
    """It lives on the lambda's stack of values, so it is dropped if the lambda raises."""

    def __init__(self, running: AbstractContextManager[None], calls: dict[FrameType, Call], frame: FrameType) -> None:
        self._running: AbstractContextManager[None] | None = None
        running.__enter__()
        self._running, self._call = running, calls.get(frame)

    def leave(self, result: Any) -> Any:
        if self._call:
            self._call.result = result
        self._end(None)
        return result

    def __del__(self) -> None:
        self._end(Exception)

    def _end(self, kind: type[BaseException] | None) -> None:
        running, self._running = self._running, None
        if running:
            running.__exit__(kind, None, None)


async def as_async(items: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Any]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item
