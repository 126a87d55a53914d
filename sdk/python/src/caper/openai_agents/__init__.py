"""Adapters for the OpenAI Agents SDK."""

from ._editor import CaperEditor
from ._sandbox import CaperSandboxClient
from ._shell import CaperShell

__all__ = ["CaperEditor", "CaperSandboxClient", "CaperShell"]
