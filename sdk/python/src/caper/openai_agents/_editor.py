from typing import Unpack

from agents import apply_diff
from agents.editor import ApplyPatchOperation, ApplyPatchResult

from .._files import AgentFiles, FileError
from .._flow import Flow, awaitable
from .._session import AgentOptions, AgentSession

BOM = "\ufeff"


def _patched(text: str, diff: str) -> str:
    """The agent cannot see a byte order mark, so its diff has none."""
    return BOM + apply_diff(text[1:], diff.replace(BOM, "", 1)) if text.startswith(BOM) else apply_diff(text, diff)


class CaperEditor:
    """For `ApplyPatchTool(editor=...)`. A `CaperShell` has one in its own session."""

    def __init__(self, shared: AgentSession | None = None, /, **options: Unpack[AgentOptions]) -> None:
        self._files = AgentFiles(shared or AgentSession(options))

    def _apply(self, operation: ApplyPatchOperation) -> Flow[ApplyPatchResult]:
        files, path, diff, target = self._files, operation.path, operation.diff or "", operation.move_to
        try:
            if operation.type == "create_file":
                output, changes = f"Created {path}", [files.writing(path, apply_diff("", diff, "create"), before=None)]
            elif operation.type == "delete_file":
                output, changes = f"Deleted {path}", [files.deleting(path)]
            else:
                text, before = yield from files.original(path)
                if target and files.absolute(target) != files.absolute(path):
                    output = f"Updated {path}, and moved it to {target}"
                    changes = [files.writing(target, _patched(text, diff)), files.deleting(path, before=before)]
                else:
                    output, changes = f"Updated {path}", [files.writing(path, _patched(text, diff), before=before)]
            said = yield from files.change("apply_patch", path, *changes)
        except (FileError, ValueError) as error:
            return ApplyPatchResult("failed", str(error))
        return ApplyPatchResult("completed", f"{output}\n{said}".strip())

    create_file = update_file = delete_file = awaitable(_apply)
