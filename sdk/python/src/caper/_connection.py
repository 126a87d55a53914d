import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2

from ._errors import CaperError


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = field(repr=False)


def caper_home() -> Path:
    return Path(os.environ.get("CAPER_HOME") or Path.home() / ".caper").absolute()


def read_json(path: Path) -> dict[str, Any]:
    """A missing file is an empty object."""
    try:
        value = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise CaperError(f"Cannot read {path}: {error.strerror}.", "unconfigured") from None
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise CaperError(f"{path} is not a valid JSON object. Correct it, or delete it.", "unconfigured")
    return value


def _is_address(url: str) -> bool:
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        return False
    return parsed.scheme in ("http", "https") and parsed.host != "" and (parsed.port or 0) < 65536


def resolve_connection(url: str | None, token: str | None) -> Connection:
    """Each of the two comes from the caller, else from CAPER_URL or CAPER_TOKEN, else from `client.json`."""
    url, token = url or os.environ.get("CAPER_URL"), token or os.environ.get("CAPER_TOKEN")
    if not (url and token):
        file = caper_home() / "client.json"
        saved = read_json(file)
        url, token = url or saved.get("url"), token or saved.get("token")
        if not isinstance(url, str) or not isinstance(token, str):
            raise CaperError(
                f"There is no server address and token in {file}. Start Caper with `caper up`, "
                "join a team's with `caper login`, or set CAPER_URL and CAPER_TOKEN.",
                "unconfigured",
            )
    if not _is_address(url.strip()):
        raise CaperError(f'"{url}" is not a server address. Give one like https://caper.example.com.', "unconfigured")
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise CaperError(
            "The token is empty, or has spaces or characters that no token has. Copy it again.", "unconfigured"
        )
    return Connection(url.strip().rstrip("/"), token.strip())
