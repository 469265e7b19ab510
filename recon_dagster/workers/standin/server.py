"""Serves the stand-in on loopback: credentials, faults, and a record of the calls."""

import json
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import parse_qsl, urlsplit

import jwt

from recon_dagster.core.errors import ReconError
from recon_dagster.workers.standin.api import Api, RefusalError
from recon_dagster.workers.standin.faults import Fault
from recon_dagster.workers.standin.records import Json
from recon_dagster.workers.standin.tenant import Tenant

_USER, _CLIENT, _KEY = "stand-in-user", "stand-in-client", "stand-in-key-that-opens-nothing-real"
_ONCE = {Fault.RATE_LIMIT: 429, Fault.RETRY_AFTER: 429, Fault.FLAKY: 503}


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    path: str
    query: dict[str, str]
    at: float
    at_once: int  # the calls being served when it came, itself included


class StandIn:
    """Serves while in a `with`. `overrides` answers a path with a fixed response."""

    def __init__(
        self, tenant: Tenant, *, port: int = 0, faults: Iterable[Fault] = (), latency: float = 0
    ) -> None:
        self.tenant = tenant
        self.faults = set(faults)
        self.latency = latency
        self.retry_after = "1"
        self.overrides: dict[str, Response] = {}
        self.calls: list[Call] = []
        self._refused: set[str] = set()
        self._at_once = 0
        self._lock = threading.Lock()
        try:
            self._server = _Server(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise ReconError(
                f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
            ) from error
        self._server.stand_in = self

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self) -> dict[str, str]:
        return {
            "BOOND_BASE_URL": f"http://127.0.0.1:{self._server.server_port}/api",
            "BOOND_USER_TOKEN": _USER,
            "BOOND_CLIENT_TOKEN": _CLIENT,
            "BOOND_CLIENT_KEY": _KEY,
        }

    def respond(self, target: str, token: str | None) -> Response:
        url = urlsplit(target)
        path, query = url.path.removeprefix("/api"), dict(parse_qsl(url.query))
        with self._lock:
            self._at_once += 1
            self.calls.append(Call(path, query, time.monotonic(), self._at_once))
        try:
            time.sleep(self.latency)
            if Fault.FIREWALL in self.faults:
                return Response(403, b"<html><h1>Access denied</h1></html>", {"Content-Type": "text/html"})
            self._admit(target, token)
            return self.overrides.get(path) or _json(200, Api(self.tenant, self.faults, query).get(path))
        except RefusalError as refusal:
            return self._refusal(refusal, url.path)
        finally:
            with self._lock:
                self._at_once -= 1

    def _admit(self, target: str, token: str | None) -> None:
        if not token:
            raise RefusalError(401)
        claims = {}
        with suppress(jwt.InvalidTokenError):
            claims = jwt.decode(token, _KEY, ["HS256"])
        if (claims.get("userToken"), claims.get("clientToken")) != (_USER, _CLIENT):
            detail = "422 - Signature verification failed"
            raise RefusalError(422, {"code": "422", "detail": detail, "source": {"parameter": "xJwtClient"}})
        if Fault.DOWN in self.faults:
            raise RefusalError(500)
        for fault, status in _ONCE.items():
            if fault in self.faults and f"{fault} {target}" not in self._refused:
                self._refused.add(f"{fault} {target}")
                raise RefusalError(status)

    def _refusal(self, refusal: RefusalError, path: str) -> Response:
        status = str(refusal.status)
        errors = refusal.errors or (
            {"code": status, "detail": f"HTTP {status} (GET {path})", "title": status},
        )
        is_logged = refusal.status not in (401, 405) and errors[0]["code"] != "422"
        meta = {} if is_logged else {"isLogged": False, "language": "en"}
        response = _json(refusal.status, {"meta": meta, "errors": [{"status": status, **e} for e in errors]})
        if refusal.status == 429 and Fault.RETRY_AFTER in self.faults:
            response.headers["Retry-After"] = self.retry_after
        return response


def _json(status: int, body: Json) -> Response:
    meta = {"version": "9.1.78.1", "isLogged": True, "language": "fr", **body.get("meta", {})}
    return Response(status, json.dumps({**body, "meta": meta}).encode())


class _Server(ThreadingHTTPServer):
    request_queue_size = 64
    stand_in: StandIn


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_GET(self) -> None:
        response = self.server.stand_in.respond(self.path, self.headers["X-Jwt-Client-Boondmanager"])
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(response.body))}
        for name, value in (headers | response.headers).items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # the client has stopped waiting
            self.end_headers()
            self.wfile.write(response.body)

    def log_message(self, format: str, *args: object) -> None:
        """Calls are kept in `StandIn.calls` instead."""
