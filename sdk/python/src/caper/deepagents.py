"""A backend for LangChain's deepagents: `create_deep_agent(model, backend=CaperSandbox(task=task))`."""

import re
from base64 import b64encode
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from hashlib import sha256
from typing import TypeVar, Unpack

from deepagents.backends.protocol import (
    BackendProtocol,
    DeleteResult,
    EditResult,
    ExecuteResponse,
    FileData,
    FileDownloadResponse,
    FileUploadResponse,
    GlobResult,
    GrepResult,
    LsResult,
    ReadResult,
    WriteResult,
)
from deepagents.backends.sandbox import BaseSandbox
from deepagents.backends.utils import create_file_data, perform_string_replacement, slice_read_response

from ._files import AgentFiles, FileError
from ._flow import Flow, awaitable, blocking
from ._session import AgentOptions, AgentSession

__all__ = ["CaperSandbox"]

Result = TypeVar("Result")
CUT_MARKER = re.compile(r"^\[caper: \d+ bytes cut\]$", re.MULTILINE)
# The library saves these at the root, which here is a real machine's.
SAVED_BY_LIBRARY = re.compile(r"/(large_tool_results|conversation_history)(/|$)")

# The library takes a failed command for a missing file or an empty result, so the true reasons are collected here.
_reasons: ContextVar[list[str] | None] = ContextVar("reasons", default=None)


def _explained(kind: Callable[..., Result], work: Callable[[], Result]) -> Result:
    reasons: list[str] = []
    token = _reasons.set(reasons)
    try:
        result = work()
    finally:
        _reasons.reset(token)
    return kind(error="\n".join(reasons)) if reasons else result


def _code_or_reason(error: FileError) -> str:
    return error.problem if error.problem in ("file_not_found", "is_directory") else str(error)


class CaperSandbox(BaseSandbox):
    """Its commands, and its file tools' reads and writes, all go through Caper."""

    def __init__(self, **options: Unpack[AgentOptions]) -> None:
        self._session = AgentSession(options)
        self._files = AgentFiles(self._session)
        self._scratch = f"/tmp/caper-deepagents-{sha256(self.id.encode()).hexdigest()[:16]}"

    @property
    def id(self) -> str:
        return self._session.name

    def _located(self, path: str | None) -> str:
        """Without a path, the library would search the whole machine."""
        return self._scratch + path if path and SAVED_BY_LIBRARY.match(path) else path or self._session.cwd

    def _overwrite(self, path: str, content: bytes | str) -> Flow[None]:
        if SAVED_BY_LIBRARY.match(path):
            yield from self._session.run(f"mkdir -p -m 700 {self._scratch}")
        yield from self._files.overwrite("write_file", self._located(path), content)

    def _execute(self, command: str, *, timeout: int | None = None) -> Flow[ExecuteResponse]:
        result = yield from self._session.run(command, timeout=timeout)
        if (reasons := _reasons.get()) is not None:
            if not result.is_committed or result.timed_out:
                reasons.append(result.stderr_with_messages().strip())
            # The library parses the output of its file tools' commands, so those get no words of Caper's.
            result = replace(result, messages=[])
        output = result.stdout.decode(errors="replace") + result.stderr_with_messages()
        return ExecuteResponse(output, result.exit_code, truncated=CUT_MARKER.search(output) is not None)

    def _read(self, file_path: str, offset: int = 0, limit: int = 2000) -> Flow[ReadResult]:
        # The library's own script prints the file as JSON, in which an escaped secret might not be recognised.
        try:
            data = (yield from self._files.read(self._located(file_path))).data
            return slice_read_response(create_file_data(data.decode()), offset, limit)
        except UnicodeDecodeError as error:
            return ReadResult(file_data=FileData(content=b64encode(error.object).decode(), encoding="base64"))
        except FileError as error:
            return ReadResult(error=str(error))

    def _write(self, file_path: str, content: str) -> Flow[WriteResult]:
        try:
            yield from self._overwrite(file_path, content)
        except FileError as error:
            return WriteResult(error=str(error))
        return WriteResult(path=file_path)

    def _edit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> Flow[EditResult]:
        try:
            text, before = yield from self._files.original(self._located(file_path))
            # The agent reads lines without their endings, so it does not know of a CR.
            if "\r\n" in text and not re.search(r"(?<!\r)\n", text):
                old_string, new_string = (re.sub(r"\r?\n", "\r\n", part) for part in (old_string, new_string))
            replaced = perform_string_replacement(text, old_string, new_string, replace_all)
            if isinstance(replaced, str):
                return EditResult(error=replaced)
            change = self._files.writing(self._located(file_path), replaced[0], before=before)
            yield from self._files.change("edit_file", file_path, change)
        except FileError as error:
            return EditResult(error=str(error))
        return EditResult(path=file_path, occurrences=replaced[1])

    def _upload_files(self, files: list[tuple[str, bytes]]) -> Flow[list[FileUploadResponse]]:
        responses = []
        for path, content in files:
            try:
                yield from self._overwrite(path, content)
                responses.append(FileUploadResponse(path))
            except FileError as error:
                responses.append(FileUploadResponse(path, error=_code_or_reason(error)))
        return responses

    def _download_files(self, paths: list[str]) -> Flow[list[FileDownloadResponse]]:
        responses = []
        for path in paths:
            try:
                responses.append(FileDownloadResponse(path, (yield from self._files.read(self._located(path))).data))
            except FileError as error:
                responses.append(FileDownloadResponse(path, error=_code_or_reason(error)))
        return responses

    execute, aexecute = blocking(_execute), awaitable(_execute)
    read, aread = blocking(_read), awaitable(_read)
    write, awrite = blocking(_write), awaitable(_write)
    edit, aedit = blocking(_edit), awaitable(_edit)
    upload_files, aupload_files = blocking(_upload_files), awaitable(_upload_files)
    download_files, adownload_files = blocking(_download_files), awaitable(_download_files)

    def delete(self, file_path: str) -> DeleteResult:
        return _explained(DeleteResult, lambda: BaseSandbox.delete(self, self._located(file_path)))

    def ls(self, path: str) -> LsResult:
        return _explained(LsResult, lambda: BaseSandbox.ls(self, self._located(path)))

    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> GrepResult:
        folder = self._located(path)
        return _explained(GrepResult, lambda: BaseSandbox.grep(self, pattern, folder, glob, max_count=max_count))

    def glob(self, pattern: str, path: str | None = None) -> GlobResult:
        return _explained(GlobResult, lambda: BaseSandbox.glob(self, pattern, self._located(path)))

    # These call the methods above in a thread.
    als, agrep, aglob = BackendProtocol.als, BackendProtocol.agrep, BackendProtocol.aglob
