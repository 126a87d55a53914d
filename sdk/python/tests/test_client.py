import asyncio
import json
import os
import pickle
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import httpx2
import pytest
from conftest import SETTING

from caper import AsyncCaperClient, CaperClient, CaperError
from caper.deepagents import CaperSandbox

LONG = "touch made; sleep 60"
BEHIND_PROXY = "http://caper.example.test"


@pytest.fixture
def relay(client):
    """A server before Caper. Each entry of `faults` spoils one submission's answer, after Caper has acted on it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            server.bodies.append(body)
            # As a proxy, it is sent whole URLs.
            url = client.url + self.path.removeprefix(BEHIND_PROXY)
            headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
            answer = httpx2.request(self.command, url, content=body, headers=headers, timeout=60, trust_env=False)
            fault = server.faults.pop(0) if server.faults and self.command == "POST" else None
            if fault != "drop":
                self.send_response(fault or answer.status_code)
                self.end_headers()
                self.wfile.write(b"<html>" if fault else answer.content)

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.bodies, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def when_running(client, session):
    while not client.list(session=session, state="running").commands:
        time.sleep(0.05)


def assert_cancelled(client, workspace):
    [command] = client.list(session=workspace.name).commands
    assert (client.wait(command.id, max_wait=20).cause, (workspace / "made").exists()) == ("cancelled", False)


@pytest.mark.parametrize("kind", [CaperClient, AsyncCaperClient])
def test_a_lost_answer_is_asked_for_again_and_the_command_runs_once(kind, relay, workspace):
    relay.faults += ["drop", 502]
    command = kind(url=relay.url).run("echo run >> runs; echo done", cwd=workspace)
    command = asyncio.run(command) if kind is AsyncCaperClient else command
    assert (command.stdout, (workspace / "runs").read_text(), relay.faults) == ("done\n", "run\n", [])


def test_an_answer_that_stays_lost_says_that_the_command_may_have_run(relay, workspace):
    relay.faults += ["drop"] * 100
    with pytest.raises(CaperError, match="may have been accepted") as raised:
        CaperClient(url=relay.url).run("true", cwd=workspace, max_wait=0.2)
    assert pickle.loads(pickle.dumps(raised.value)).code == "disconnected"


def test_the_environment_travels_sealed_and_no_proxy_is_asked_for_this_machine(relay, workspace, monkeypatch):
    monkeypatch.setenv("COLOUR", "ultramarine")
    monkeypatch.setenv("NOT_UTF_8", os.fsdecode(b"\xff"))
    with monkeypatch.context() as patch:
        patch.setenv("HTTP_PROXY", SETTING["clients"]["offline"]["url"])
        assert CaperClient().status()["caller"]["role"] == "agent"
    assert CaperClient(url=relay.url).run("echo $COLOUR", cwd=workspace).stdout == "ultramarine\n"
    assert b"ultramarine" not in b"".join(relay.bodies)


def test_another_machine_is_reached_through_the_proxy(relay, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", relay.url.replace("http", "socks5"))
    monkeypatch.setenv("HTTP_PROXY", relay.url.removeprefix("http://"))
    assert CaperClient(url=BEHIND_PROXY).status()["caller"]["role"] == "agent"
    monkeypatch.setenv("HTTP_PROXY", relay.url.replace("http://", "ftp://dev:hush@"))
    with pytest.raises(CaperError, match="proxy setting") as raised:
        CaperClient(url=BEHIND_PROXY).status()
    assert "hush" not in str(raised.value)


def test_ctrl_c_rolls_the_command_back(client, workspace):
    def press():
        when_running(client, workspace.name)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt, match="is rolled back"):
        client.run(LONG, cwd=workspace, session=workspace.name)
    assert_cancelled(client, workspace)


def test_cancelling_a_task_rolls_the_command_back_even_if_it_is_cancelled_over_and_over(client, workspace):
    async def main():
        async with anyio.create_task_group() as group:
            group.start_soon(CaperSandbox(cwd=workspace, session=workspace.name).aexecute, LONG)
            await asyncio.to_thread(when_running, client, workspace.name)
            group.cancel_scope.cancel()

    asyncio.run(main())
    assert_cancelled(client, workspace)


def test_each_new_task_starts_a_turn(relay, workspace):
    tasks = iter(["One", "One", "Two"])
    sandbox = CaperSandbox(client=CaperClient(url=relay.url), cwd=workspace, task=lambda: next(tasks))
    for _ in range(3):
        sandbox.execute("true")
    first, second, third = (json.loads(body)["turn"] for body in relay.bodies if body)
    assert first == second != third


@pytest.mark.parametrize(
    ("saved", "given", "cause"),
    [
        (None, {}, "no server address and token"),
        ("{", {}, "not a valid JSON object"),
        (None, {"url": "caper.example.test", "token": "t"}, "not a server address"),
        (None, {"url": "http://localhost", "token": "two words"}, "Copy it again"),
    ],
)
def test_a_bad_setting_names_its_cause(saved, given, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPER_HOME", str(tmp_path))
    if saved:
        (tmp_path / "client.json").write_text(saved)
    with pytest.raises(CaperError, match=cause) as raised:
        CaperClient(**given)
    assert raised.value.code == "unconfigured"


def test_settings_work_as_people_save_them(tmp_path, monkeypatch):
    agent = SETTING["clients"]["agent"]
    monkeypatch.setenv("CAPER_HOME", str(tmp_path))
    saved = {"url": f" {agent['url']}/", "token": f"{agent['token']}\r\n"}
    (tmp_path / "client.json").write_text(json.dumps(saved), encoding="utf-8-sig")
    assert CaperClient().status()["caller"]["role"] == "agent"


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"env": {"PORT": 80}}, CaperError, '"PORT" is not a string'),
        ({"env": {"A": "x" * 200_000}}, CaperError, "128 KiB"),
        ({"task": "\udcff"}, CaperError, "not valid Unicode"),
        ({"idempotency_key": "a\nb"}, CaperError, "printable ASCII"),
        ({"wroker": "build-7"}, TypeError, "wroker"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(options, error, cause, client, workspace):
    with pytest.raises(error, match=cause):
        client.run("touch made", cwd=workspace, **options)
    assert not (workspace / "made").exists()
