import posixpath
from base64 import b64encode
from dataclasses import dataclass
from hashlib import sha256
from shlex import quote
from typing import Any, Literal

from ._flow import Flow
from ._session import AgentSession

# What the worker keeps of a command's output.
MAX_READ_BYTES = 8 * 1024 * 1024
MASK = b"[masked]"

FileProblem = Literal["file_not_found", "is_directory", "too_large", "refused"]
FileChange = dict[str, Any]


class FileError(Exception):
    """Why a file was not read or changed, in words for the agent."""

    def __init__(self, message: str, problem: FileProblem = "refused") -> None:
        super().__init__(message)
        self.problem: FileProblem = problem


def holds_secret(path: str) -> FileError:
    return FileError(
        f"{path} was not changed. It holds a secret that you see only masked, so change it with a command such as sed."
    )


@dataclass(frozen=True)
class FileContent:
    data: bytes
    is_masked: bool

    @property
    def hash(self) -> str:
        """As a change's `before`, it makes someone else's change since this read a conflict."""
        return sha256(self.data).hexdigest()


class AgentFiles:
    """An agent's files. They may be on another machine, so nothing here touches the caller's disk."""

    def __init__(self, session: AgentSession) -> None:
        self._session = session

    def read(self, path: str) -> Flow[FileContent]:
        """A read is a command, so it is judged and its secrets are masked."""
        file = quote(self.absolute(path))
        result = yield from self._session.run(
            f"test -e {file} || exit 3; test -f {file} || exit 4; "
            f'test "$(wc -c < {file})" -gt {MAX_READ_BYTES} && exit 5; cat {file}'
        )
        match result.exit_code:
            case 0:
                return FileContent(
                    result.stdout, bool(result.command and result.command.masked) and MASK in result.stdout
                )
            case 3:
                raise FileError(f"{path} does not exist.", "file_not_found")
            case 4:
                raise FileError(f"{path} is a folder, or something else that is not a file.", "is_directory")
            case 5:
                raise FileError(f"{path} is larger than 8 MiB, so work on it with a command.", "too_large")
            case _:
                raise FileError(f"{path} was not read. {result.stderr_with_messages().strip()}")

    def original(self, path: str) -> Flow[tuple[str, str]]:
        """The text and its hash. An edit writes back what it read, so only an exact copy will do."""
        content = yield from self.read(path)
        if content.is_masked:
            raise holds_secret(path)
        try:
            return content.data.decode(), content.hash
        except UnicodeDecodeError:
            raise FileError(f"{path} was not changed. It is not UTF-8 text, so change it with a command.") from None

    def overwrite(self, tool: str, path: str, content: bytes | str) -> Flow[None]:
        """Writes a file whatever it holds now, unless that would put masks in the place of its secrets."""
        if MASK in _encoded(path, content):
            try:
                if (yield from self.read(path)).is_masked:
                    raise holds_secret(path)
            except FileError as error:
                if error.problem != "file_not_found":
                    raise
        yield from self.change(tool, path, self.writing(path, content))

    def writing(self, path: str, content: bytes | str, **condition: str | None) -> FileChange:
        """With `before=None`, there must be no such file yet."""
        encoded = b64encode(_encoded(path, content)).decode()
        return {"kind": "write", "path": self.absolute(path), "contentBase64": encoded, **condition}

    def deleting(self, path: str, **condition: str) -> FileChange:
        return {"kind": "delete", "path": self.absolute(path), **condition}

    def change(self, tool: str, path: str, *changes: FileChange) -> Flow[str]:
        """Gives what Caper has to say, such as a reviewer's comment."""
        result = yield from self._session.edit(tool, list(changes))
        if not result.is_committed or result.exit_code != 0:
            # Without an answer, only the messages can say whether it was made.
            headline = f"{path} was not changed." if result.command else f"{path}:"
            raise FileError(f"{headline} {result.stderr_with_messages().strip()}")
        return result.stderr_with_messages()

    def absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._session.cwd, path))


def _encoded(path: str, content: bytes | str) -> bytes:
    try:
        return content.encode() if isinstance(content, str) else content
    except UnicodeEncodeError:
        raise FileError(f"{path} was not changed. The new text is not valid Unicode.") from None
