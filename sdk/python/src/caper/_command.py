import re
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

State = Literal[
    "queued",
    "running",
    "scoring",
    "held",
    "committing",
    "committed",
    "rolling_back",
    "rolled_back",
    "failed",
    "undoing",
    "undone",
]


def _camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


@dataclass(frozen=True, kw_only=True)
class Command:
    """The API's command object. For an agent, the exit code and the output are None until it is committed."""

    id: str
    state: State
    command: str
    task: str | None
    session: str | None
    cwd: str
    workspace: str | None
    background: bool
    hold: Literal["report", "connection"] | None
    score: float | None
    reason: str | None
    cause: str | None
    comment: str | None
    report_hash: str | None
    exit_code: int | None
    stdout: str | None
    stderr: str | None
    final_cwd: str | None
    masked: int
    timed_out: bool
    conflicts: list[str]
    changed_reads: list[str]
    notes: list[str]
    url: str
    created_at: str
    tool: str | None = None
    cleared: bool = False
    stdout_base64: str | None = None
    stderr_base64: str | None = None

    @classmethod
    def from_json(cls, answer: dict[str, Any]) -> Self:
        """Leaves out the fields that a newer server has added."""
        names = {field.name: _camel_case(field.name) for field in fields(cls)}
        return cls(**{name: answer[key] for name, key in names.items() if key in answer})

    @property
    def is_final(self) -> bool:
        return self.state in ("committed", "rolled_back", "failed", "undone")


@dataclass(frozen=True)
class CommandList:
    commands: list[Command]
    next: str | None
    """Pass it as `before` for the next page."""
