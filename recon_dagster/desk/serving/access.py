"""Who is asking, and whether the request really comes from them."""

import hmac
import secrets
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from recon_dagster.casebook.audit import Verified
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import one_line
from recon_dagster.engine.options import claimed_name
from recon_dagster.workspace.accounts import Accounts, name_key
from recon_dagster.workspace.desk_settings import DeskSettings, Role

COOKIE = "recon_session"
_MOST_FAILURES = 5
_FAILURES_COUNT_FOR = timedelta(minutes=5)


@dataclass(frozen=True)
class Visitor:
    name: str
    role: Role
    has_session: bool = False

    @property
    def may_decide(self) -> bool:
        return self.role == "analyst"


@dataclass(frozen=True)
class _Session:
    name: str
    password: str | None  # the hash signed in with, so that a new password ends the session
    ends_at: datetime


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def has_sign_in(settings: DeskSettings, accounts: Accounts) -> bool:
    return accounts.sign_in_is_on or bool(settings.proxy_header)


def require_safe_start(settings: DeskSettings, accounts: Accounts) -> None:
    if settings.proxy_header and not settings.proxy_addresses:
        raise ReconError("recon.toml: [desk] proxy_header needs proxy_addresses, or anyone could send it.")
    if not is_loopback(settings.host) and not has_sign_in(settings, accounts):
        raise ReconError(
            f"The desk will not listen on {settings.host} without sign-in. Add an account with "
            "`recon user add NAME`, or set proxy_header under [desk] in recon.toml."
        )


class Gate:
    """Sessions live in memory, so stopping the desk signs everyone out."""

    def __init__(self, settings: DeskSettings) -> None:
        self._settings = settings
        self._names = {settings.host.lower(), urlsplit(settings.url or "").hostname} - {None}
        if not is_loopback(settings.host):
            self._names.add(socket.gethostname().lower())
        self._key = secrets.token_bytes(32)
        self._sessions: dict[str, _Session] = {}
        self._failures: deque[tuple[datetime, str]] = deque()
        self._signing_in = threading.Lock()

    def screen(self, request: Request) -> None:
        """Refuses what another site could make a browser send."""
        host = request.headers.get("host", "")
        name = _host_name(host)
        if not is_loopback(name) and name not in self._names:
            raise HTTPException(400, "The desk does not answer to this name. Set url under [desk].")
        own = (f"http://{host}", f"https://{host}", (self._settings.url or "").rstrip("/"))
        if request.method not in ("GET", "HEAD") and request.headers.get("origin", own[0]) not in own:
            raise HTTPException(403, "This request comes from another site.")

    def identify(self, request: Request, accounts: Accounts) -> Visitor | None:
        peer = request.client.host if request.client else ""
        if not has_sign_in(self._settings, accounts):
            # A proxy on this machine would make everybody look local.
            forwarded = "x-forwarded-for" in request.headers or "forwarded" in request.headers
            if forwarded or not is_loopback(peer) or not is_loopback(_host_name(request.headers["host"])):
                raise HTTPException(403, "Without sign-in, the desk serves its own machine only.")
            return Visitor(claimed_name(), "analyst")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (account := accounts.with_token(token.strip())):
            return Visitor(account.verified_name, account.role)
        if name := self._named_by_proxy(request, peer):
            if account := accounts.named(name):
                return Visitor(account.verified_name, account.role)
            return Visitor(Verified(name), self._settings.proxy_role)
        session = self._sessions.get(request.cookies.get(COOKIE, ""))
        account = accounts.named(session.name) if session else None
        if session and account and session.password == account.password and session.ends_at > clock.now():
            return Visitor(account.verified_name, account.role, has_session=True)
        return None

    def sign_in(self, accounts: Accounts, name: str, password: str) -> str:
        """Returns the new session's id. One at a time, so that parallel guesses are all counted."""
        with self._signing_in:
            now = clock.now()
            while self._failures and self._failures[0][0] < now - _FAILURES_COUNT_FOR:
                self._failures.popleft()
            if sum(key == name_key(name) for _, key in self._failures) >= _MOST_FAILURES:
                raise HTTPException(429, "Too many wrong passwords. Try again in five minutes.")
            account = accounts.with_password(name, password)
            if account is None:
                self._failures.append((now, name_key(name)))
                raise HTTPException(401, "The name or the password is wrong.")
            session_id = new_session_id()
            ends_at = now + timedelta(hours=self._settings.session_hours)
            self._sessions[session_id] = _Session(account.name, account.password, ends_at)
        return session_id

    def sign_out(self, session_id: str) -> None:
        self._sessions.pop(session_id, None)

    def form_token(self, session_id: str) -> str:
        return hmac.new(self._key, session_id.encode(), "sha256").hexdigest()

    def _named_by_proxy(self, request: Request, peer: str) -> str:
        header, address = self._settings.proxy_header, _address(peer)
        if not header or not address or not any(address in net for net in self._settings.proxy_addresses):
            return ""
        # Two values mean that the proxy added its own to one that the caller sent.
        names = request.headers.getlist(header)
        return one_line(names[0].encode("latin-1").decode(errors="replace")) if len(names) == 1 else ""


def new_session_id() -> str:
    return secrets.token_urlsafe(32)


def _host_name(host_header: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host_header}").hostname or ""
    return ""


def _address(text: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        address = ip_address(text)
        return getattr(address, "ipv4_mapped", None) or address
    return None
