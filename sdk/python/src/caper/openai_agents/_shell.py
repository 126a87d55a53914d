from dataclasses import replace
from typing import Unpack

from agents import ShellCallOutcome, ShellCommandOutput, ShellCommandRequest, ShellResult

from .._flow import perform_async
from .._session import AgentOptions, AgentSession
from ._editor import CaperEditor

NOT_RUN = "caper: not run, because an earlier command of this call was not committed.\n"


class CaperShell:
    """For `ShellTool(executor=CaperShell(task=task))`."""

    def __init__(self, **options: Unpack[AgentOptions]) -> None:
        self._session = AgentSession(options)
        self.editor = CaperEditor(self._session)
        """For `ApplyPatchTool`. It shares the session, so what the agent made with one tool is its own to the other."""

    async def __call__(self, request: ShellCommandRequest) -> ShellResult:
        action = request.data.action
        timeout, limit = action.timeout_ms and action.timeout_ms / 1000, action.max_output_length
        output: list[ShellCommandOutput] = []
        is_stopped = False
        for text in action.commands:
            if is_stopped:
                output.append(ShellCommandOutput(stderr=NOT_RUN, command=text))
                continue
            result = await perform_async(self._session.run(text, timeout=timeout, pin_cwd=not output))
            # A later command may count on this one, as deleting does on a backup.
            is_stopped = not result.is_committed
            output.append(
                ShellCommandOutput(
                    stdout=result.stdout.decode(errors="replace")[:limit],
                    stderr=replace(result, stderr=result.stderr[:limit]).stderr_with_messages(),
                    outcome=ShellCallOutcome("timeout")
                    if result.timed_out
                    else ShellCallOutcome("exit", result.exit_code),
                    command=text,
                )
            )
        return ShellResult(output, limit)
