"""A client for Caper. The adapters are in `caper.openai_agents`, `caper.deepagents` and `caper.claude_agent_sdk`."""

from ._client import AsyncCaperClient, CaperClient
from ._command import Command, CommandList, State
from ._errors import CaperError
from ._outcome import Outcome, outcome_of
from ._session import AgentOptions

__all__ = [
    "AgentOptions",
    "AsyncCaperClient",
    "CaperClient",
    "CaperError",
    "Command",
    "CommandList",
    "Outcome",
    "State",
    "outcome_of",
]
