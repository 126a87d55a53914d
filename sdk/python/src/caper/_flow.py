"""
Logic is written once, for sync and async callers alike, as a flow: a generator that yields each request or pause, and
is sent the answer or thrown the error.
"""

import asyncio
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from types import CoroutineType
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar, cast

from ._transport import Request, send, send_async

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Pause:
    seconds: float


Flow: TypeAlias = Generator[Request | Pause, Any, T]


def perform(flow: Flow[T], error: BaseException | None = None) -> T:
    answer = None
    while True:
        try:
            step = flow.send(answer) if error is None else flow.throw(error)
        except StopIteration as end:
            return end.value
        try:
            answer, error = time.sleep(step.seconds) if isinstance(step, Pause) else send(step), None
        except BaseException as raised:
            error = raised


def _wind_up(flow: Flow[Any], cancellation: asyncio.CancelledError) -> None:
    with suppress(asyncio.CancelledError):
        perform(flow, cancellation)


async def perform_async(flow: Flow[T]) -> T:
    answer, error = None, None
    while True:
        try:
            step = flow.send(answer) if error is None else flow.throw(error)
        except StopIteration as end:
            return end.value
        try:
            answer, error = await (asyncio.sleep(step.seconds) if isinstance(step, Pause) else send_async(step)), None
        except asyncio.CancelledError as cancellation:
            # In a thread, so that a second cancellation cannot keep the command from being rolled back.
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, _wind_up, flow, cancellation))
            raise
        except Exception as raised:
            error = raised


class Method(Protocol[P, T_co]):
    """Tells every type checker that a function which is stored in a class gets its `self`."""

    def __get__(self, instance: object, owner: type | None = None, /) -> Callable[P, T_co]: ...


def blocking(start: Callable[Concatenate[Any, P], Flow[T]]) -> Method[P, T]:
    @wraps(start)
    def method(self: object, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return perform(start(self, *args, **kwargs))

    return cast(Method[P, T], method)


def awaitable(start: Callable[Concatenate[Any, P], Flow[T]]) -> "Method[P, CoroutineType[Any, Any, T]]":
    @wraps(start)
    async def method(self: object, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await perform_async(start(self, *args, **kwargs))

    return cast("Method[P, CoroutineType[Any, Any, T]]", method)
