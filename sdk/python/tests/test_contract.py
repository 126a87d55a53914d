import asyncio
import json
import re
import shutil
from pathlib import Path
from uuid import uuid4

import pytest
from conftest import SETTING
from contract_steps import Steps, snake_case

from caper import AsyncCaperClient, CaperClient, CaperError

CASES = json.loads(Path(SETTING["cases"]).read_bytes())["cases"]


def kinds_for(case):
    """OpenAI's library has only async tools."""
    is_openai = case["steps"][0]["do"].startswith(("openai.", "sandbox."))
    return [AsyncCaperClient] if is_openai else [CaperClient, AsyncCaperClient]


def holds(actual, wanted):
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(holds(actual[snake_case(key)], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(actual, list) and len(actual) == len(wanted) and all(map(holds, actual, wanted))
    if isinstance(wanted, str) and wanted.startswith("~"):
        return isinstance(actual, str) and re.search(wanted[1:], actual) is not None
    return actual == wanted


async def follow(case, kind):
    unique, remote = str(uuid4()), SETTING["remote"] if case.get("remote") else None
    workspace = Path(remote["folder"] if remote else SETTING["local"], unique)
    disk = shutil.copytree(SETTING["template"], Path(remote["disk"], unique) if remote else workspace)
    values = {
        "unique": unique,
        "workspace": str(workspace),
        "worker": SETTING["remote"]["name"],
        "home": str(Path.home()),
    }
    writes = []

    def task():
        for name, content in (writes.pop(0) if writes else {}).items():
            (disk / name).write_text(content)

    def on_held(command):
        reviewer = CaperClient(**SETTING["clients"]["reviewer"])
        if comment := step.get("approvedWith"):
            reviewer.decide(command.id, verdict="commit", report_hash=command.report_hash, comment=comment)
        else:
            reviewer.cancel(command.id)

    options = {
        "cwd": workspace,
        "worker": remote and remote["name"],
        "session": unique,
        "task": task,
        "on_held": on_held,
    }
    steps_as = {role: Steps(client=kind(**connection), **options) for role, connection in SETTING["clients"].items()}

    for written in case["steps"]:
        step = json.loads(re.sub(r"\$(\w+)", lambda match: values.get(match[1], match[0]), json.dumps(written)))
        gives = step.get("gives", {})
        # An adapter asks for the task before its read, and again before its write.
        writes[:] = [{}, step.get("meanwhile", {})]
        try:
            result = await steps_as[step.get("as", "agent")].take(step["do"], step.get("with", {}))
        except CaperError as error:
            if "error" not in gives:
                raise
            result = {"error": error.code, "status": error.status, "message": str(error)}
        assert holds(result, gives), f"{step}\n{result}"
        if "id" in result:
            values.update(id=result["id"], reportHash=result["report_hash"])
        for name, content in step.get("leaves", {}).items():
            assert ((disk / name).read_bytes().decode() if (disk / name).exists() else None) == content, step


@pytest.mark.parametrize(
    ("case", "kind"),
    [pytest.param(case, kind, id=f"{kind.__name__}: {case['name']}") for case in CASES for kind in kinds_for(case)],
)
def test_contract(case, kind):
    asyncio.run(follow(case, kind))
