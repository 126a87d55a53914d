"""A caller's variables, sealed so that only its own worker can read them. The format is lib/machine/sealing.ts's."""

import json
import os
import re
import socket
from base64 import b64encode, urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from typing import Any

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from ._connection import caper_home, read_json
from ._errors import CaperError

MAX_BYTES = 1024 * 1024
MAX_VARIABLE_BYTES = 128 * 1024 - 1
MAX_WORKERS = 4
KEY_BYTES, NONCE_BYTES = 32, 12

# The worker applies its own list too, which may be newer.
WITHHELD_NAME = re.compile(
    r"CAPER_.*|_caper.*|ANTHROPIC_\w*(?:KEY|TOKEN|HEADERS)|CLAUDE_\w*(?:KEY|TOKEN|PASSPHRASE)"
    r"|(?:AZURE_)?OPENAI_\w*KEY|CODEX_\w*(?:KEY|TOKEN)|(?:GEMINI|GOOGLE|CURSOR|OPENROUTER)_API_KEY"
    r"|CURSOR_AUTH_TOKEN|GOOGLE_CLOUD_ACCESS_TOKEN|AWS_BEARER_TOKEN_BEDROCK"
)
CAPER_TOKEN = re.compile(r"caper_[0-9a-f]{64}")


def local_worker_keys(url: str) -> list[str]:
    """The key of the worker that shares this CAPER_HOME. It comes from no server, so none can swap it."""
    try:
        saved = read_json(caper_home() / "worker" / "sealing.json")
    except (CaperError, RuntimeError):
        return []
    return [saved["key"]] if saved.get("url") == url and isinstance(saved.get("key"), str) else []


def own_worker_keys(status: dict[str, Any]) -> list[str]:
    here = [worker["sealingKey"] for worker in status["workers"] if worker["machine"] == socket.gethostname()]
    return [key for key in dict.fromkeys(here) if key][:MAX_WORKERS]


def without_credentials(env: Mapping[str, str]) -> dict[str, str]:
    """Leaves out Caper's settings and the agents' keys, under their own names or any other."""
    withheld = {name: value for name, value in env.items() if WITHHELD_NAME.fullmatch(name)}
    secrets = [value for name, value in withheld.items() if re.search("KEY|TOKEN|SECRET", name) and len(value) >= 16]
    return {
        name: value
        for name, value in env.items()
        if name not in withheld and not CAPER_TOKEN.search(value) and not any(secret in value for secret in secrets)
    }


def _problem_with(name: str, value: str) -> str | None:
    if re.search(r"\A\Z|[=\0]", name):
        return "has a name that no variable can have"
    if "\0" in value:
        return "holds a NUL byte"
    if len(f"{name}={value}".encode(errors="replace")) > MAX_VARIABLE_BYTES:
        return "is longer than the 128 KiB that Linux allows"
    return None


def _seal(text: bytes, worker_key: str, bound_to: bytes) -> str:
    private_key = X25519PrivateKey.generate()
    sender = private_key.public_key().public_bytes_raw()
    shared = private_key.exchange(X25519PublicKey.from_public_bytes(urlsafe_b64decode(f"{worker_key}=")))
    salt = urlsafe_b64encode(sender).rstrip(b"=") + worker_key.encode()
    derived = HKDF(SHA256(), KEY_BYTES + NONCE_BYTES, salt, b"caper environment").derive(shared)
    return b64encode(sender + AESGCM(derived[:KEY_BYTES]).encrypt(derived[KEY_BYTES:], text, bound_to)).decode()


def seal_environment(
    env: Mapping[str, str | os.PathLike[str]], keys: list[str], command: str, cwd: str
) -> dict[str, str]:
    """The variables, sealed once for each key, and only for this command in this folder."""
    for name, value in env.items():
        if not isinstance(value, str | os.PathLike):
            raise CaperError(f"The variable {json.dumps(name)} is not a string. Nothing ran.", "invalid-request")
    passed = without_credentials({name: os.fspath(value) for name, value in env.items()})
    for name, value in passed.items():
        if problem := _problem_with(name, value):
            raise CaperError(f"The variable {json.dumps(name)} {problem}. Nothing ran.", "invalid-request")
    text = json.dumps(passed, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    if len(text) > MAX_BYTES:
        raise CaperError(
            "The environment is larger than 1 MiB. Unset the largest variables. Nothing ran.", "invalid-request"
        )
    return {key: _seal(text, key, f"{cwd}\0{command}".encode(errors="replace")) for key in keys}
