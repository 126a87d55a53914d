from typing import Unpack
from uuid import uuid4

from agents.sandbox import Manifest, SnapshotSpec
from agents.sandbox.entries import Dir, File
from agents.sandbox.session import BaseSandboxClient, SandboxSession, SandboxSessionState
from agents.sandbox.snapshot import NoopSnapshot, SnapshotBase

from .._client import folder_on
from .._errors import CaperError
from .._session import AgentOptions, AgentSession
from ._sandbox_session import NO_USERS, CaperSandboxSession, CaperSandboxState


def _refusal(message: str) -> CaperError:
    return CaperError(message, "invalid-request")


class CaperSandboxClient(BaseSandboxClient[None]):
    """Runs a `SandboxAgent` in a real folder: `SandboxRunConfig(client=CaperSandboxClient(task=task))`."""

    backend_id = "caper"
    supports_default_options = True

    def __init__(self, **options: Unpack[AgentOptions]) -> None:
        self._options = options

    async def create(
        self,
        *,
        snapshot: SnapshotSpec | SnapshotBase | None = None,
        manifest: Manifest | None = None,
        options: None = None,
    ) -> SandboxSession:
        """The runner always passes a snapshot. It is not used: restoring one would empty the real folder first."""
        name = self._options.get("session") or str(uuid4())
        state = CaperSandboxState(session=name, manifest=manifest or Manifest(), snapshot=NoopSnapshot(id=name))
        return await self.resume(state)

    async def resume(self, state: SandboxSessionState) -> SandboxSession:
        if not isinstance(state, CaperSandboxState):
            raise _refusal(f"This sandbox's state is of the type {state.type}, and not Caper's.")
        manifest, worker = state.manifest, self._options.get("worker")
        for path, entry in manifest.iter_entries():
            if not isinstance(entry, File | Dir):
                raise _refusal(
                    f"The manifest's entry {path} is a {entry.type}. Caper works in a folder that is already on the "
                    "worker's machine: give that as cwd, and only files and folders as entries."
                )
        if manifest.users or manifest.groups:
            raise _refusal(NO_USERS)
        variables = await manifest.environment.resolve()
        if variables and worker:
            raise _refusal("A manifest's variables do not reach a named worker. Set them under env in its worker.json.")
        # The root is `cwd`, or else one that the manifest names, or else the current folder.
        named = None if manifest.root == Manifest().root else manifest.root
        root = folder_on(self._options.get("cwd") or named, worker)
        state.manifest = manifest.model_copy(update={"root": root})
        options = self._options.copy()
        options["cwd"], options["session"] = root, state.session
        return self._wrap_session(CaperSandboxSession(AgentSession(options, variables), state))

    async def delete(self, session: SandboxSession) -> SandboxSession:
        return session

    def deserialize_session_state(self, payload: dict[str, object]) -> SandboxSessionState:
        return self._deserialize_session_state_payload(payload, CaperSandboxState)
