import json
import socket
import ssl
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from ipaddress import ip_address
from typing import Any, Literal, TypeVar
from urllib.request import getproxies, proxy_bypass

import httpx2

from ._connection import Connection
from ._errors import CaperError

Client = TypeVar("Client")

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


def _proxy_for(url: httpx2.URL) -> str | None:
    """This machine is always reached directly. ALL_PROXY often names a SOCKS proxy that is meant for other programs."""
    if _is_this_machine(url.host) or proxy_bypass(url.netloc.decode()):
        return None
    proxies = getproxies()
    for_all = proxies.get("all", "")
    proxy = (proxies.get(url.scheme) or ("" if for_all.lower().startswith("socks") else for_all)).strip()
    if not proxy:
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _open(kind: Callable[..., Client], request: Request) -> Client:
    """A client for one request: a connection of its own tells "never sent" from "may have arrived"."""
    url = request.connection.url
    timeout = httpx2.Timeout(request.wait + ANSWER_GRACE_SECONDS, connect=CONNECT_SECONDS)
    try:
        return kind(verify=_certificates(), proxy=_proxy_for(httpx2.URL(url)), trust_env=False, timeout=timeout)
    except (httpx2.InvalidURL, ImportError, ValueError):
        # The value stays out of the message, since it may hold a password.
        cause = "the proxy setting is not an http:// or https:// URL"
        raise CaperError(f"Cannot reach Caper at {url}: {cause}. Change it, or set NO_PROXY.", "unreachable") from None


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
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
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
    with _as_caper_errors(url), _open(httpx2.Client, request) as client:
        return _answer(url, client.request(**_message(request)))


async def send_async(request: Request) -> dict[str, Any]:
    url = request.connection.url
    with _as_caper_errors(url):
        async with _open(httpx2.AsyncClient, request) as client:
            return _answer(url, await client.request(**_message(request)))
