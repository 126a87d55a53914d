from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypedDict
from uuid import uuid4

from ._client import AsyncCaperClient, CaperClient, StrPath, folder_on
from ._command import Command
from ._errors import CaperError
from ._flow import Flow
from ._outcome import FAILED, Outcome, outcome_of

OTHER_MACHINE = "The command ran without your environment variables"


class AgentOptions(TypedDict, total=False):
    client: CaperClient | AsyncCaperClient
    """Either kind serves any adapter."""
    cwd: StrPath | None
    """Where each command starts. By default, the current folder."""
    worker: str | None
    """The name or id of the worker to work on. `cwd` is then a folder on that worker's machine."""
    task: str | Callable[[], str | None] | None
    """What the user asked for. A function is called for each command, for a conversation that moves on."""
    session: str | None
    """By default, a new one."""
    timeout: float | None
    """In seconds, for each command."""
    on_held: Callable[[Command], object]
    """Called while a command waits for a reviewer, which the agent does too."""
    on_running: Callable[[Command], object]
    """Called now and then while a long command runs. `client.cancel` with its id rolls it back."""


@dataclass(frozen=True)
class AgentResult(Outcome):
    command: Command | None = None
    """None when Caper refused it, or could not be reached."""

    @property
    def is_committed(self) -> bool:
        return self.command is not None and self.command.state == "committed"

    @property
    def timed_out(self) -> bool:
        return self.is_committed and self.command is not None and self.command.timed_out


def _result_of(pending: Flow[Command]) -> Flow[AgentResult]:
    try:
        command = yield from pending
    except CaperError as error:
        return AgentResult(FAILED, b"", b"", [str(error)])
    return AgentResult(**vars(outcome_of(command)), command=command)


class AgentSession:
    """What the adapters share: one session, in which Caper's own failures are results that the agent can read."""

    def __init__(self, options: AgentOptions, variables: Mapping[str, str] | None = None) -> None:
        """`variables` are added to the client's."""
        # A misspelt `worker` would put the agent to work on the wrong machine.
        if unknown := options.keys() - AgentOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self.name = options.get("session") or str(uuid4())
        self.cwd = folder_on(options.get("cwd"), options.get("worker"))
        self._options = options
        self._variables = variables
        self._client = options.get("client") or CaperClient()
        self._request: dict[str, str | None] = {"task": None, "turn": None}

    def run(self, text: str, *, timeout: float | None = None, pin_cwd: bool = True) -> Flow[AgentResult]:
        result = yield from _result_of(
            self._client._run(
                text,
                timeout=timeout or self._options.get("timeout"),
                pin_cwd=pin_cwd,
                env={**self._client.env, **self._variables} if self._variables else None,
                on_pending=self._on_pending,
                **self._context(),
            )
        )
        # Whoever names a worker expects its variables, and the agent need not read that after every command.
        if self._options.get("worker"):
            return replace(result, messages=[text for text in result.messages if not text.startswith(OTHER_MACHINE)])
        return result

    def edit(self, tool: str, changes: list[dict[str, Any]]) -> Flow[AgentResult]:
        """The worker makes all the changes, or none. `tool` is the agent's name for what asked for them."""
        call = {**self._context(), "tool": tool, "effect": {"kind": "edit", "changes": changes}}
        return _result_of(self._client._call(call, on_pending=self._on_pending))

    def _on_pending(self, pending: Command) -> None:
        if tell := self._options.get("on_held") if pending.state == "held" else self._options.get("on_running"):
            tell(pending)

    def _context(self) -> dict[str, Any]:
        """Each new task starts a turn, to which a rewind can go back."""
        given = self._options.get("task")
        task = given if given is None or isinstance(given, str) else given()
        if task != self._request["task"]:
            self._request = {"task": task, "turn": str(uuid4())}
        return {**self._request, "cwd": self.cwd, "session": self.name, "worker": self._options.get("worker")}
