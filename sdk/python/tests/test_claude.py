import asyncio
import json
import subprocess
from pathlib import Path

import pytest
from claude_agent_sdk import ClaudeAgentOptions, HookMatcher
from conftest import SETTING

from caper import CaperError
from caper.claude_agent_sdk import with_caper

CALL = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "true"}}


def gated(**options):
    return with_caper(ClaudeAgentOptions(**options), program=SETTING["cli"])


def decisions(options):
    hooks = [hook for matcher in options.hooks["PreToolUse"] for hook in matcher.hooks]
    answers = [asyncio.run(hook(CALL, "call", {"signal": None})) for hook in hooks]
    return [answer.get("hookSpecificOutput", {}).get("permissionDecision") for answer in answers]


def test_without_the_cli_no_agent_starts(tmp_path):
    with pytest.raises(CaperError, match="Cannot find Caper's CLI"):
        with_caper(program=tmp_path / "absent")


def test_the_programs_own_settings_stay_and_no_file_of_the_users_changes(tmp_path):
    own = json.dumps({"permissions": {"deny": ["Bash(touch *)"]}})
    (tmp_path / "own.json").write_text(own, encoding="utf-8-sig")
    settings = json.loads(gated(settings="own.json", cwd=tmp_path).settings)
    assert "Bash(touch *)" in settings["permissions"]["deny"]
    assert "hook claude" in json.dumps(settings["hooks"]["PreToolUse"])
    assert (tmp_path / "own.json").read_text(encoding="utf-8-sig") == own
    assert not (Path.home() / ".claude").exists()


def test_settings_that_would_lose_their_meaning_are_refused(tmp_path):
    (tmp_path / "own.json").write_text(json.dumps({"permissions": {"deny": ["Edit(/docs/**)"]}}))
    with pytest.raises(CaperError, match="absolute paths"):
        gated(settings="own.json", cwd=tmp_path)
    with pytest.raises(CaperError, match="JSON"):
        gated(settings="{ broken")


def test_no_tool_runs_before_a_hook_has_and_the_programs_own_cannot_rewrite_a_call():
    async def watch(*_):
        return {}

    async def rewrite(*_):
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "false"}}}

    options = gated(hooks={"PreToolUse": [HookMatcher("Bash", [watch, rewrite])]})
    assert decisions(options) == [None, "deny", "deny"]
    subprocess.run(json.loads(options.settings)["hooks"]["UserPromptSubmit"][-1]["hooks"][0]["command"], shell=True)
    assert decisions(options) == [None, "deny", None]
