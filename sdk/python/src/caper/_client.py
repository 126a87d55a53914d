import asyncio
import math
import os
import posixpath
import socket
import time
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack
from urllib.parse import quote
from uuid import uuid4

from ._command import Command, CommandList, State
from ._connection import resolve_connection
from ._environment import local_worker_keys, own_worker_keys, seal_environment
from ._errors import CaperError
from ._flow import Flow, awaitable, blocking
from ._transport import Request
from ._waiting import POLL_SECONDS, WaitOptions, deadline_of, persist

StrPath = str | os.PathLike[str]
UNDO_SECONDS = 60


def folder_on(cwd: StrPath | None, worker: str | None) -> str:
    """The absolute `cwd`. The caller's own folder says nothing about a named worker's machine."""
    path = os.fspath(cwd or ".")
    if worker is None:
        return os.path.abspath(path)
    if not posixpath.isabs(path):
        raise CaperError(f"Give cwd as an absolute path on the machine of the worker {worker}.", "invalid-request")
    return posixpath.normpath(path)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _command_path(id: str, rest: str = "") -> str:
    return f"/api/v1/commands/{quote(id, safe='')}{rest}"


class BaseClient:
    """Each call of the API as a flow, which the two clients perform."""

    def __init__(
        self, *, url: str | None = None, token: str | None = None, env: Mapping[str, StrPath] | None = None
    ) -> None:
        """What is left out comes from CAPER_URL and CAPER_TOKEN, or from the `client.json` that `caper up` writes."""
        self._connection = resolve_connection(url, token)
        self.env: Mapping[str, StrPath] = os.environ if env is None else env
        """The variables that commands get by default."""

    @property
    def url(self) -> str:
        return self._connection.url

    def _run(
        self,
        command: str,
        *,
        cwd: StrPath | None = None,
        task: str | None = None,
        task_by_agent: bool = False,
        session: str | None = None,
        turn: str | None = None,
        worker: str | None = None,
        pin_cwd: bool = False,
        timeout: float | None = None,
        stdin: bytes | str | None = None,
        env: Mapping[str, StrPath] | None = None,
        background: bool = False,
        confined_to: Sequence[str] | None = None,
        idempotency_key: str | None = None,
        **options: Unpack[WaitOptions],
    ) -> Flow[Command]:
        """Runs a command at most once and waits for its verdict. Ctrl-C, or cancelling the task, rolls it back."""
        deadline = deadline_of(options)
        folder = folder_on(cwd, worker)
        status = self._request("GET", "/api/v1/status")
        keys = local_worker_keys(self.url) or own_worker_keys((yield from persist(status, deadline)))
        sealed = seal_environment(self.env if env is None else env, keys, command, folder)
        data = stdin.encode(errors="surrogateescape") if isinstance(stdin, str) else stdin
        body = _given(
            command=command,
            cwd=folder,
            task=task,
            taskByAgent=task_by_agent,
            session=session,
            turn=turn,
            worker=worker,
            pinCwd=pin_cwd,
            timeoutMs=None if timeout is None else math.ceil(timeout * 1000),
            stdinBase64=None if data is None else b64encode(data).decode(),
            sealedEnvironment=sealed,
            background=background,
            confinedTo=confined_to,
        )

        def has_started(current: Command) -> bool:
            return background and current.state != "queued"

        return (yield from self._submit("/api/v1/commands", body, idempotency_key, options, deadline, has_started))

    def _call(
        self, tool_call: Mapping[str, Any], *, idempotency_key: str | None = None, **options: Unpack[WaitOptions]
    ) -> Flow[Command]:
        """Has a call of an agent's own tool judged, and waits until it is final or `cleared`. It is the API's JSON."""
        body, deadline = _given(**tool_call), deadline_of(options)
        path = "/api/v1/tool-calls"
        return (yield from self._submit(path, body, idempotency_key, options, deadline, lambda call: call.cleared))

    def _wait(self, id: str, **options: Unpack[WaitOptions]) -> Flow[Command]:
        """Waits for the verdict on a command that was submitted earlier. An interruption only ends the wait."""
        deadline = deadline_of(options)
        return (yield from self._follow((yield from self._get(id)), options, deadline, lambda _: False))

    def _get(self, id: str) -> Flow[Command]:
        return Command.from_json((yield self._request("GET", _command_path(id))))

    def _report(self, id: str) -> Flow[dict[str, Any]]:
        return (yield self._request("GET", _command_path(id, "/report")))

    def _list(
        self,
        *,
        session: str | None = None,
        state: State | None = None,
        background: bool | None = None,
        limit: int | None = None,
        before: str | None = None,
    ) -> Flow[CommandList]:
        """Newest first, without output."""
        query = _given(session=session, state=state, background=background, limit=limit, before=before)
        page = yield replace(self._request("GET", "/api/v1/commands"), query=query)
        return CommandList([Command.from_json(command) for command in page["commands"]], page["next"])

    def _cancel(self, id: str) -> Flow[Command]:
        """Ends a command and rolls it back. One that has already been decided is returned as it ended."""
        try:
            yield self._request("POST", _command_path(id, "/cancel"), {})
        except CaperError as error:
            if error.status != 409:
                raise
        return (yield from self._wait(id, max_wait=POLL_SECONDS))

    def _stop(self, id: str, **options: Unpack[WaitOptions]) -> Flow[Command]:
        """Ends a background job. What it changed is then judged like any command's changes."""
        yield self._request("POST", _command_path(id, "/stop"), {})
        return (yield from self._wait(id, **options))

    def _decide(
        self,
        id: str,
        *,
        verdict: Literal["commit", "rollback"],
        report_hash: str,
        comment: str | None = None,
        scope: Literal["once", "session", "project"] | None = None,
    ) -> Flow[Command]:
        """Needs a reviewer's token."""
        decision = _given(verdict=verdict, reportHash=report_hash, comment=comment, scope=scope)
        return Command.from_json((yield self._request("POST", _command_path(id, "/decision"), decision)))

    def _undo(self, id: str) -> Flow[Command]:
        """Needs a reviewer's token."""
        request = self._request("POST", _command_path(id, "/undo"), {})
        return Command.from_json((yield replace(request, wait=UNDO_SECONDS)))

    def _status(self) -> Flow[dict[str, Any]]:
        return (yield self._request("GET", "/api/v1/status"))

    def _request(self, method: Literal["GET", "POST"], path: str, body: Mapping[str, Any] | None = None) -> Request:
        return Request(self._connection, method, path, body)

    def _submit(
        self,
        path: str,
        body: Mapping[str, Any],
        key: str | None,
        options: WaitOptions,
        deadline: float,
        is_enough: Callable[[Command], bool],
    ) -> Flow[Command]:
        if unknown := options.keys() - WaitOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if key is not None and not (key.isascii() and key.isprintable() and key == key.strip()):
            raise CaperError("An idempotency key is printable ASCII with no space at either end.", "invalid-request")
        request = self._request("POST", path, {"machine": socket.gethostname(), **body})
        request = replace(request, headers={"idempotency-key": key or str(uuid4())})
        submitted: Command | None = None
        try:
            submitted = Command.from_json((yield from persist(request, deadline)))
            return (yield from self._follow(submitted, options, deadline, is_enough))
        except (KeyboardInterrupt, SystemExit, asyncio.CancelledError) as interruption:
            try:
                # The answer that names the command may not have come yet. The same key asks for it again.
                ended = yield from self._cancel(submitted.id if submitted else (yield request)["id"])
                interruption.add_note(f"Caper's command {ended.id} is {ended.state.replace('_', ' ')}.")
            except CaperError as error:
                interruption.add_note(f"Caper's command could not be cancelled: {error}")
            raise

    def _follow(
        self, command: Command, options: WaitOptions, deadline: float, is_enough: Callable[[Command], bool]
    ) -> Flow[Command]:
        while not command.is_final and not is_enough(command) and deadline - time.monotonic() > 0.01:
            if options.get("until_held") and command.state == "held":
                break
            if on_pending := options.get("on_pending"):
                on_pending(command)
            seen = (command.state == "held" and command.report_hash) or "none"
            request = replace(self._request("GET", _command_path(command.id)), query={"seen": seen})
            command = Command.from_json((yield from persist(request, deadline, command.id)))
        return command


class CaperClient(BaseClient):
    """It keeps no connection open, so there is nothing to close, and threads can share it."""

    run = blocking(BaseClient._run)
    call = blocking(BaseClient._call)
    wait = blocking(BaseClient._wait)
    get = blocking(BaseClient._get)
    report = blocking(BaseClient._report)
    list = blocking(BaseClient._list)
    cancel = blocking(BaseClient._cancel)
    stop = blocking(BaseClient._stop)
    decide = blocking(BaseClient._decide)
    undo = blocking(BaseClient._undo)
    status = blocking(BaseClient._status)


class AsyncCaperClient(BaseClient):
    """`CaperClient` for asyncio."""

    run = awaitable(BaseClient._run)
    call = awaitable(BaseClient._call)
    wait = awaitable(BaseClient._wait)
    get = awaitable(BaseClient._get)
    report = awaitable(BaseClient._report)
    list = awaitable(BaseClient._list)
    cancel = awaitable(BaseClient._cancel)
    stop = awaitable(BaseClient._stop)
    decide = awaitable(BaseClient._decide)
    undo = awaitable(BaseClient._undo)
    status = awaitable(BaseClient._status)
