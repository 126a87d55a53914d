from base64 import b64decode
from dataclasses import dataclass

from ._command import Command

# From sysexits.h, so that they rarely collide with a command's own.
FAILED, PENDING, ROLLED_BACK = 69, 75, 77


@dataclass(frozen=True)
class Outcome:
    """A command's result in a shell's terms, as `caper run` gives it."""

    exit_code: int
    stdout: bytes
    """The command's own bytes, which are empty unless it was committed or is a running job."""
    stderr: bytes
    messages: list[str]
    """What Caper itself has to say. Nothing, for an ordinary commit."""

    def stderr_with_messages(self) -> str:
        text = self.stderr.decode(errors="replace")
        gap = "\n" if text and self.messages and not text.endswith("\n") else ""
        return text + gap + "".join(f"caper: {message}\n" for message in self.messages)


def _bytes(text: str | None, base64: str | None) -> bytes:
    return (text or "").encode(errors="replace") if base64 is None else b64decode(base64)


def _verdict(command: Command) -> tuple[int, list[str]]:
    id, reason = command.id, f" {command.reason}" if command.reason else ""
    next_step = f"Do not run it again: run `caper wait {id}` to get its result."
    match command.state:
        case "committed" | "undoing":
            return 1 if command.exit_code is None else command.exit_code, []
        case "undone":
            return ROLLED_BACK, [f"{id} was committed, and a reviewer has since undone it."]
        case "rolled_back":
            return ROLLED_BACK, [f"rolled back ({id}).{reason}"]
        case "failed":
            return FAILED, [f"failed ({id}).{reason}"]
        case "held":
            return PENDING, [f"held for review ({id}).{reason}\nA reviewer can decide at {command.url}", next_step]
        case "running" if command.background:
            return 0, [f"job {id} is running in the background."]
        case state:
            return PENDING, [f"{id} is still {state.replace('_', ' ')}. {next_step}"]


def outcome_of(command: Command) -> Outcome:
    exit_code, messages = _verdict(command)
    reason = command.reason or ""
    if untold := [path for path in command.conflicts if path not in reason]:
        messages.append(f"changed by someone else meanwhile: {', '.join(untold[:20])}")
    if command.comment:
        messages.append(f"the reviewer says: {command.comment}")
    # A reviewer's token is sent withheld output too, which must not pass for a result.
    is_released = command.state in ("committed", "undoing") or (command.background and command.state == "running")
    return Outcome(
        exit_code,
        _bytes(command.stdout, command.stdout_base64) if is_released else b"",
        _bytes(command.stderr, command.stderr_base64) if is_released else b"",
        messages + command.notes,
    )
