import json
import socket
import ssl
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from ipaddress import ip_address
from typing import Any, Literal

import httpx2

from ._connection import Connection
from ._errors import CaperError

CONNECT_SECONDS = 5
ANSWER_GRACE_SECONDS = 20


@dataclass(frozen=True)
class Request:
    connection: Connection
    method: Literal["GET", "POST"]
    path: str
    body: Mapping[str, Any] | None = None
    query: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    wait: float = 0
    """For how many seconds the app may hold the answer back."""


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return f".{host}".endswith(".localhost") or host == socket.gethostname().lower()


def _settings(request: Request) -> dict[str, Any]:
    """For a client of one request: a connection of its own tells "never sent" from "may have arrived"."""
    return {
        "verify": _certificates(),
        # This machine is always reached directly, whatever proxy the environment names.
        "trust_env": not _is_this_machine(httpx2.URL(request.connection.url).host),
        "timeout": httpx2.Timeout(request.wait + ANSWER_GRACE_SECONDS, connect=CONNECT_SECONDS),
    }


def _message(request: Request) -> dict[str, Any]:
    try:
        content = None if request.body is None else json.dumps(request.body, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise CaperError("The request holds text that is not valid Unicode. Nothing ran.", "invalid-request") from None
    return {
        "method": request.method,
        "url": request.connection.url + request.path,
        "params": {**request.query, **({"wait": f"{request.wait:.3f}"} if request.wait else {})},
        "content": content,
        "headers": {
            "authorization": f"Bearer {request.connection.token}",
            "content-type": "application/json",
            **request.headers,
        },
    }


def _is_refused(error: BaseException | None) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(map(_is_refused, error.exceptions))
    return error is not None and (
        isinstance(error, ConnectionRefusedError) or _is_refused(error.__cause__ or error.__context__)
    )


@contextmanager
def _as_caper_errors(url: str) -> Generator[None]:
    try:
        yield
    # The last two are a proxy setting that cannot be used.
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, ImportError, ValueError) as error:
        remedy = (
            "It is not running there. Start it with `caper up` (`npm start` in a checkout), or check CAPER_URL."
            if _is_refused(error)
            else "Check the address, its certificate, your proxy settings, and that no firewall forbids the connection."
        )
        raise CaperError(
            f"Cannot reach Caper at {url} ({str(error) or 'no answer'}). {remedy}", "unreachable"
        ) from error
    except httpx2.RequestError as error:
        cause = str(error) or type(error).__name__
        raise CaperError(f"The connection to Caper at {url} was lost ({cause}).", "disconnected") from error


def _answer(url: str, response: httpx2.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        body = None
    status = response.status_code
    if isinstance(body, dict):
        if response.is_success:
            return body
        if isinstance(detail := body.get("detail", body.get("title")), str):
            raise CaperError(detail, str(body.get("code", "problem")), status)
    raise CaperError(
        f"{url} answered with HTTP {status}, but not as Caper does. Check the address and any proxy before it.",
        "unexpected_answer",
        status,
    )


def send(request: Request) -> dict[str, Any]:
    url = request.connection.url
    with _as_caper_errors(url), httpx2.Client(**_settings(request)) as client:
        return _answer(url, client.request(**_message(request)))


async def send_async(request: Request) -> dict[str, Any]:
    url = request.connection.url
    with _as_caper_errors(url):
        async with httpx2.AsyncClient(**_settings(request)) as client:
            return _answer(url, await client.request(**_message(request)))
