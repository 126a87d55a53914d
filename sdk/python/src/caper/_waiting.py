import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypedDict

from ._command import Command
from ._errors import CaperError
from ._flow import Flow, Pause
from ._transport import Request

POLL_SECONDS = 15
# The first answer comes sooner, so that a caller can say early that its command is running.
FIRST_POLL_SECONDS = 5
RECONNECT_SECONDS = 60


class WaitOptions(TypedDict, total=False):
    max_wait: float | None
    """Returns the command as it is after this many seconds. It goes on, and `wait` picks it up again."""
    until_held: bool
    """Returns as soon as the command waits for a person."""
    on_pending: Callable[[Command], object] | None
    """Called with the unfinished command when it is newly held, after 5 seconds, and then every 15."""


def deadline_of(options: WaitOptions) -> float:
    max_wait = options.get("max_wait")
    return math.inf if max_wait is None else time.monotonic() + max_wait


def _is_interruption(error: CaperError) -> bool:
    """The app may have acted on the request, or will be back soon: as when it or its database restarts."""
    return error.code == "disconnected" or ((error.status or 0) >= 500 and error.code != "no-worker")


def persist(request: Request, deadline: float, id: str | None = None) -> Flow[dict[str, Any]]:
    """Repeats a waiting request while the app restarts. An app that was never reached is an error at once."""
    first_failure: float | None = None
    while True:
        wait = min(max(0, deadline - time.monotonic()), POLL_SECONDS if id else FIRST_POLL_SECONDS)
        try:
            return (yield replace(request, wait=wait))
        except CaperError as error:
            was_reached = id is not None or first_failure is not None
            if not _is_interruption(error) and not (was_reached and error.code in ("unreachable", "no-worker")):
                raise
            first_failure = first_failure or time.monotonic()
            if time.monotonic() > min(deadline, first_failure + RECONNECT_SECONDS):
                if id is None and request.method == "GET":
                    raise
                next = (
                    f"`caper wait {id}` gets its result" if id else "look for it in `caper log` before running it again"
                )
                message = f"{error} The command may have been accepted: {next}."
                raise CaperError(message, error.code, error.status) from error
        yield Pause(0.25)
