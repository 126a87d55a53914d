import io
import posixpath
import shlex
from pathlib import Path
from typing import Literal

from agents.sandbox import ExecResult, ExecTimeoutError, User, WorkspaceReadNotFoundError
from agents.sandbox.errors import PtySessionNotFoundError
from agents.sandbox.session import BaseSandboxSession, SandboxSessionState
from agents.sandbox.session.pty_types import PtyExecUpdate, truncate_text_by_tokens

from .._errors import CaperError
from .._files import MASK, AgentFiles, FileContent, FileError, holds_secret
from .._flow import perform_async
from .._session import AgentResult, AgentSession

NO_SNAPSHOT = "Caper works in a real folder, and takes no snapshot of it."
NO_USERS = "Caper runs commands as the workspace's owner. Leave out run_as, and the manifest's users and groups."


class CaperSandboxState(SandboxSessionState):
    type: Literal["caper"] = "caper"  # ty: ignore[incompatible-mutable-override]
    session: str


def _line_of(words: list[str]) -> str:
    """Caper's own bash runs the text, so that reviewers see it bare and a login shell does not reset PATH."""
    match words:
        case [shell, "-c" | "-lc", text] if posixpath.basename(shell) in ("sh", "bash"):
            return text
        case _:
            return shlex.join(words)


class CaperSandboxSession(BaseSandboxSession):
    """The workspace is a real folder, so there is nothing to start, snapshot or delete."""

    def __init__(self, session: AgentSession, state: CaperSandboxState) -> None:
        self.state = state
        self._session = session
        self._files = AgentFiles(session)
        # The library patches a file by reading it and then writing it, or another file in its place.
        self._last_read: dict[str, FileContent] = {}

    async def _start_workspace(self) -> None:
        # After an interruption, the manifest's files stay as the agent left them.
        if self.state.manifest.entries and not self.state.workspace_root_ready:
            await self.apply_manifest()

    async def running(self) -> bool:
        return self.state.workspace_root_ready

    async def _run(self, words: list[str], timeout: float | None) -> AgentResult:
        return await perform_async(self._session.run(_line_of(words), timeout=timeout))

    async def _exec_internal(self, *command: str | Path, timeout: float | None = None) -> ExecResult:
        result = await self._run([str(word) for word in command], timeout)
        if result.timed_out:
            raise ExecTimeoutError(command=command, timeout_s=timeout)
        stderr = result.stderr_with_messages().encode() if result.messages else result.stderr
        return ExecResult(stdout=result.stdout, stderr=stderr, exit_code=result.exit_code)

    def supports_pty(self) -> bool:
        # Otherwise the library ends each of the agent's commands at its yield time, which is ten seconds.
        return True

    async def pty_exec_start(
        self,
        *command: str | Path,
        timeout: float | None = None,
        shell: bool | list[str] = True,
        user: str | User | None = None,
        tty: bool = False,
        yield_time_s: float | None = None,
        max_output_tokens: int | None = None,
    ) -> PtyExecUpdate:
        """Waits for the verdict. Output comes only after it, so there is nothing to yield sooner."""
        result = await self._run(self._prepare_exec_command(*command, shell=shell, user=user), timeout)
        text = result.stdout.decode(errors="replace") + result.stderr_with_messages()
        text, original_tokens = truncate_text_by_tokens(text, max_output_tokens if result.is_committed else None)
        return PtyExecUpdate(None, text.encode(), result.exit_code, original_tokens)

    async def pty_write_stdin(
        self, *, session_id: int, chars: str, yield_time_s: float | None = None, max_output_tokens: int | None = None
    ) -> PtyExecUpdate:
        raise PtySessionNotFoundError(session_id=session_id)

    async def read(self, path: Path, *, user: str | User | None = None) -> io.IOBase:
        file = self._allowed(path, user)
        self._last_read.pop(file, None)
        try:
            content = await perform_async(self._files.read(file))
        except FileError as error:
            if error.problem == "file_not_found":
                raise WorkspaceReadNotFoundError(path=path) from error
            raise
        self._last_read[file] = content
        return io.BytesIO(content.data)

    async def write(self, path: Path, data: io.IOBase, *, user: str | User | None = None) -> None:
        file, content = self._allowed(path, user, for_write=True), data.read()
        masked = [name for name, read in self._last_read.items() if read.is_masked]
        if file in masked or (masked and MASK in (content.encode() if isinstance(content, str) else content)):
            source = file if file in masked else masked[-1]
            del self._last_read[source]
            raise holds_secret(source)
        if original := self._last_read.pop(file, None):
            change = self._files.writing(file, content, before=original.hash)
            await perform_async(self._files.change("apply_patch", file, change))
        else:
            await perform_async(self._files.overwrite("write", file, content))

    async def _write_new_file(
        self, path: Path, data: io.IOBase, *, user: str | User | None = None, owner_only: bool = False
    ) -> None:
        if owner_only:
            return await super()._write_new_file(path, data, user=user, owner_only=True)
        file = self._allowed(path, user, for_write=True)
        await perform_async(
            self._files.change("apply_patch", file, self._files.writing(file, data.read(), before=None))
        )

    async def rm(self, path: Path | str, *, recursive: bool = False, user: str | User | None = None) -> None:
        if recursive:
            return await super().rm(path, recursive=True, user=user)
        file = self._allowed(path, user, for_write=True)
        original = self._last_read.pop(file, None)
        condition = {"before": original.hash} if original and not original.is_masked else {}
        await perform_async(self._files.change("apply_patch", file, self._files.deleting(file, **condition)))

    async def persist_workspace(self) -> io.IOBase:
        raise CaperError(NO_SNAPSHOT, "invalid-request")

    async def hydrate_workspace(self, data: io.IOBase) -> None:
        raise CaperError(NO_SNAPSHOT, "invalid-request")

    def _allowed(self, path: Path | str, user: str | User | None, *, for_write: bool = False) -> str:
        if user is not None:
            raise CaperError(NO_USERS, "invalid-request")
        return self.normalize_path(path, for_write=for_write).as_posix()
