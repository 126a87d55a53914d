"""What each step of sdk/contract/cases.json means in Python."""

import inspect
import json
import re
from dataclasses import asdict, is_dataclass
from pathlib import Path

from agents import ShellActionRequest, ShellCallData, ShellCommandRequest
from agents.editor import ApplyPatchOperation
from agents.sandbox import Manifest
from agents.sandbox.capabilities.tools import ExecCommandArgs, ExecCommandTool, SandboxApplyPatchTool
from agents.sandbox.entries import File, LocalDir
from agents.sandbox.manifest import Environment

from caper import AsyncCaperClient, Command, outcome_of
from caper.deepagents import CaperSandbox
from caper.openai_agents import CaperSandboxClient, CaperShell


def snake_case(name):
    return re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", name)


async def settled(value):
    return await value if inspect.isawaitable(value) else value


def patch(editor, operation):
    return getattr(editor, operation["type"])(ApplyPatchOperation(**operation))


class Steps:
    def __init__(self, **options):
        self.client, self.cwd = options["client"], options["cwd"]
        self.shell, self.deep = CaperShell(**options), CaperSandbox(**options)
        self.sandboxes, self.opened = CaperSandboxClient(**options), None

    async def take(self, name, given):
        if name == "call":
            result = await settled(self.client.call(given))
        else:
            args = {snake_case(key): value for key, value in given.items()}
            step = getattr(self, name.replace(".", "_"), None)
            result = await settled(step(**args) if step else self.of_client(name, args))
        if isinstance(result, Command):
            outcome = outcome_of(result)
            shown = {"stdout_hex": outcome.stdout.hex(), "stderr": outcome.stderr_with_messages()}
            return {**asdict(result), "outcome": {"exit_code": outcome.exit_code, **shown}}
        return asdict(result) if is_dataclass(result) else result or {}

    def of_client(self, name, args):
        seconds = {
            key.removesuffix("_ms"): value / 1000 if key.endswith("_ms") else value for key, value in args.items()
        }
        return getattr(self.client, name)(**({"cwd": self.cwd, **seconds} if name == "run" else seconds))

    async def openai_shell(self, **action):
        result = await self.shell(ShellCommandRequest(None, ShellCallData("call", ShellActionRequest(**action))))
        return {"output": [{**asdict(one), **asdict(one.outcome)} for one in result.output]}

    def openai_patch(self, **operation):
        return patch(self.shell.editor, operation)

    async def sandbox_create(self, entries=None, environment=None, local_dir=None):
        files = {path: File(content=content.encode()) for path, content in (entries or {}).items()}
        entries = {"copy": LocalDir(src=Path(local_dir))} if local_dir else files
        manifest = Manifest(entries=entries, environment=Environment(value=environment or {}))
        self.opened = await self.sandboxes.create(manifest=manifest)
        await self.opened.start()

    async def sandbox_resume(self):
        await self.opened.aclose()
        stored = json.loads(json.dumps(self.sandboxes.serialize_session_state(self.opened.state)))
        self.opened = await self.sandboxes.resume(self.sandboxes.deserialize_session_state(stored))
        await self.opened.start()

    async def sandbox(self):
        if self.opened is None:
            await self.sandbox_create()
        return self.opened

    async def sandbox_exec(self, **args):
        return {"output": await ExecCommandTool(session=await self.sandbox()).run(ExecCommandArgs(**args))}

    async def sandbox_patch(self, **operation):
        editor = SandboxApplyPatchTool(session=await self.sandbox()).editor
        try:
            return {"status": "completed", "output": (await patch(editor, operation)).output}
        except Exception as error:
            # The runner shows the model an error's text.
            return {"status": "failed", "output": str(error)}

    async def sandbox_read(self, path):
        return {"content": (await (await self.sandbox()).read(Path(path))).read().decode()}

    def of_deep(self, name, *args):
        prefix = "a" if isinstance(self.client, AsyncCaperClient) else ""
        return settled(getattr(self.deep, prefix + name)(*args))

    def deep_execute(self, command):
        return self.of_deep("execute", command)

    def deep_write(self, path, content):
        return self.of_deep("write", path, content)

    def deep_edit(self, path, old, new, all=False):
        return self.of_deep("edit", path, old, new, all)

    def deep_delete(self, path):
        return self.of_deep("delete", path)

    def deep_grep(self, pattern, path):
        return self.of_deep("grep", pattern, path)

    async def deep_read(self, path):
        result = await self.of_deep("read", path)
        return {"error": result.error, **(result.file_data or {})}

    async def deep_ls(self, path):
        result = await self.of_deep("ls", path)
        return {"error": result.error, "paths": [entry["path"] for entry in result.entries or []]}

    async def deep_download(self, paths):
        files = await self.of_deep("download_files", paths)
        return {"files": [{"error": one.error, "content": one.content and one.content.decode()} for one in files]}
