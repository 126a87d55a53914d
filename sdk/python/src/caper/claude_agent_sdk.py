"""Gates an agent of the Claude Agent SDK: `query(prompt=task, options=with_caper(ClaudeAgentOptions(...)))`."""

import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, HookCallback, HookContext, HookInput, HookJSONOutput, HookMatcher

from ._errors import CaperError

__all__ = ["with_caper"]

NOT_HOOKED = (
    "Claude Code is not running Caper's hooks, so no tool may run. "
    "The cause may be disableAllHooks, allowManagedHooksOnly or --bare. Tell the user."
)


def _denial(reason: str) -> HookJSONOutput:
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
    }


def _own_settings(options: ClaudeAgentOptions) -> str:
    given = str(options.settings or options.extra_args.get("settings") or "{}").strip()
    if given.startswith("{"):
        return given
    text = Path(options.cwd or ".", given).read_text(encoding="utf-8-sig")
    if re.search(r'"(?:Read|Edit|Write)\(/(?!/)|"sandbox"', text):
        message = f"Paths in {given} may start from its folder. Pass the settings as JSON text, with absolute paths."
        raise CaperError(message, "invalid-request")
    return text


def _settings_with_hooks(program: str, options: ClaudeAgentOptions) -> dict[str, Any]:
    """`caper install` adds the hooks and deny rules, so the agent is gated exactly as Claude Code itself is."""
    env = {**os.environ, **options.env}
    found = shutil.which(program, path=env.get("PATH"))
    if found is None:
        raise CaperError(f"Cannot find Caper's CLI as {program}. Put it on PATH, or pass program=.", "unconfigured")
    with TemporaryDirectory(prefix="caper-settings-") as folder:
        file = Path(folder, "settings.json")
        if (own := _own_settings(options)) != "{}":
            file.write_text(own, encoding="utf-8")
        install = [found, "install", "claude", "--scope", "user"]
        done = subprocess.run(install, env={**env, "CLAUDE_CONFIG_DIR": folder}, capture_output=True, check=False)
        if done.returncode != 0:
            raise CaperError(f"`caper install` failed: {done.stderr.decode(errors='replace').strip()}", "unconfigured")
        return json.loads(file.read_bytes())


def _guard(settings: dict[str, Any]) -> HookMatcher:
    """Settings elsewhere can turn all hooks off without a word, so no tool runs until one has left its mark."""
    folder = TemporaryDirectory(prefix="caper-hooks-")
    mark = {"type": "command", "command": f": > {shlex.quote(folder.name)}/ran"}
    settings["hooks"].setdefault("UserPromptSubmit", []).append({"hooks": [mark]})

    async def hook(_event: HookInput, _tool_use_id: str | None, _context: HookContext) -> HookJSONOutput:
        return {} if os.listdir(folder.name) else _denial(NOT_HOOKED)

    return HookMatcher(hooks=[hook], on_failure="block")


def _without_rewrites(callback: HookCallback) -> HookCallback:
    """Of several hooks that rewrite a call, the last to finish wins, and Caper would not have seen what then runs."""

    async def hook(event: HookInput, tool_use_id: str | None, context: HookContext) -> HookJSONOutput:
        answer: Any = await callback(event, tool_use_id, context)
        if ((answer or {}).get("hookSpecificOutput") or {}).get("updatedInput") is None:
            return answer
        return _denial("Another hook of this program rewrote the call, which would take it past Caper.")

    return hook


def with_caper(
    options: ClaudeAgentOptions | None = None, *, program: str | os.PathLike[str] = "caper"
) -> ClaudeAgentOptions:
    """A copy of the options with Caper's hooks added. `program` is Caper's CLI, which is looked for on PATH."""
    options = options or ClaudeAgentOptions()
    settings = _settings_with_hooks(os.fspath(program), options)
    hooks = dict(options.hooks or {})
    own = [replace(one, hooks=list(map(_without_rewrites, one.hooks))) for one in hooks.get("PreToolUse", [])]
    hooks["PreToolUse"] = [*own, _guard(settings)]
    # Claude Code reads only the last --settings.
    extra_args = {flag: value for flag, value in options.extra_args.items() if flag != "settings"}
    return replace(options, hooks=hooks, settings=json.dumps(settings), extra_args=extra_args)
