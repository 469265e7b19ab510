"""HTTP: credentials, the allow-list, retries, the limit on calls at once, and paging."""

import json
import os
import re
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Self, TypeVar
from urllib.parse import urlsplit

import httpx2
import jwt
import tenacity

from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import one_line
from recon_dagster.workers.readers.boond.documents import BoondError, Document
from recon_dagster.workers.settings import WorkersSettings

T = TypeVar("T")
R = TypeVar("R")

VARIABLES = ("BOOND_BASE_URL", "BOOND_USER_TOKEN", "BOOND_CLIENT_TOKEN", "BOOND_CLIENT_KEY")
MAX_AT_ONCE = 10
RETRIES = 3
PAGE_ROWS = 500  # one more, and BoondManager silently serves 30
LONGEST_WAIT_SECONDS = 300
_MOST_PAGES = 2000
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
# GET alone is not read-only there: one under /apps/post-production creates invoices.
_ALLOWED = re.compile(
    r"/(?:application/dictionary|projects|times|resources|contacts|resources/[0-9]+/information"
    r"|projects/[0-9]+/(?:information|productivity|deliveries-groupments)"
    r"|(?:deliveries|groupments|times-reports)/[0-9]+)"
)

# BoondManager chooses the key, so its length is nothing that a user can mend.
warnings.filterwarnings("ignore", category=jwt.InsecureKeyLengthWarning)


class UnsteadyListError(BoondError):
    """The pages of a list did not add up, twice."""


class _TransientError(BoondError):
    retry_after = 0.0


@dataclass(frozen=True)
class Credentials:
    base_url: str
    user_token: str = field(repr=False)
    client_token: str = field(repr=False)
    client_key: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        values = {name: os.environ.get(name, "").strip() for name in VARIABLES}
        if missing := [name for name, value in values.items() if not value]:
            raise ReconError(
                f"BoondManager is not set up: set {', '.join(missing)}. "
                "To try recon without it, run `recon workers stand-in`."
            )
        credentials = cls(*values.values())
        with suppress(ValueError, httpx2.InvalidURL):
            url = httpx2.URL(credentials.base_url)
            is_safe = url.scheme == "https" or (url.scheme == "http" and url.host in _LOOPBACK)
            if is_safe and url.host and not (url.query or url.fragment or url.userinfo):
                return credentials
        raise ReconError("BOOND_BASE_URL must be a plain https address, which usually ends in /api.")

    def token(self, now: int) -> str:
        claims = {"userToken": self.user_token, "clientToken": self.client_token, "time": now}
        return jwt.encode({**claims, "mode": "normal"}, self.client_key, "HS256")


@dataclass(frozen=True)
class Exchange:
    """A call and its final answer, for the archive. Credentials travel in a header, which is not kept."""

    path: str
    query: Mapping[str, str | int]
    body: bytes


class _Gate:
    """Lets `limit` calls through at once. A 429 halves it, and a Retry-After holds every call back."""

    def __init__(self) -> None:
        self.limit = MAX_AT_ONCE
        self._inside = 0
        self._closed_until = 0.0
        self._changed = threading.Condition()

    @contextmanager
    def passage(self) -> Iterator[None]:
        with self._changed:
            while (pause := self._closed_until - time.monotonic()) > 0 or self._inside >= self.limit:
                self._changed.wait(pause if pause > 0 else None)
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= 1
                self._changed.notify_all()

    def slow_down(self, seconds: float) -> None:
        with self._changed:
            self.limit = max(1, self.limit // 2)
            self._closed_until = max(self._closed_until, time.monotonic() + seconds)


class Client:
    def __init__(self, credentials: Credentials, settings: WorkersSettings) -> None:
        self.calls = 0
        self.exchanges: list[Exchange] = []
        self._credentials = credentials
        self._gate = _Gate()
        self._counting = threading.Lock()
        self._backoff = tenacity.wait_exponential(multiplier=settings.retry_seconds)
        self._http = httpx2.Client(
            base_url=credentials.base_url,
            headers={"Accept": "application/json"},
            timeout=settings.timeout_seconds,
            trust_env=urlsplit(credentials.base_url).hostname not in _LOOPBACK,
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: str | int) -> Document:
        if not _ALLOWED.fullmatch(path):
            raise BoondError(f"recon does not call {one_line(path, 80)}: it is not on the read-only list.")
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientError),
            stop=tenacity.stop_after_attempt(1 + RETRIES),
            wait=self._pause,
            reraise=True,
        )
        return retrying(self._call, path, query)

    def get_all(self, path: str, **query: str | int) -> Document:
        """Every page. An edit during paging shifts rows, so the distinct ones must add up to the total."""

        def page(number: int) -> Document:
            return self.get(path, **query, maxResults=PAGE_ROWS, page=number)

        for _ in range(2):
            first = page(1)
            if first.total is None:
                raise BoondError(f"BoondManager's answer to {path} does not say how many rows there are.")
            count = -(-first.total // len(first.items)) if first.items else 1
            if count > _MOST_PAGES:
                raise BoondError(f"BoondManager's answer to {path} runs to {count:,} pages.")
            pages = [first, *concurrently(page, range(2, count + 1))]
            whole = Document.joined(pages)
            if all(each.total == whole.total for each in pages):
                return whole
        raise UnsteadyListError(f"The rows of {path} kept changing while they were read.")

    def _pause(self, state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        return max(self._backoff(state), error.retry_after if isinstance(error, _TransientError) else 0)

    def _call(self, path: str, query: Mapping[str, str | int]) -> Document:
        with self._gate.passage():
            with self._counting:
                self.calls += 1
            headers = {"X-Jwt-Client-Boondmanager": self._credentials.token(int(time.time()))}
            try:
                response = self._http.get(path, params=query, headers=headers)
            except httpx2.RequestError as error:
                raise _TransientError(
                    f"BoondManager did not answer {path} ({type(error).__name__})."
                ) from None
            status, wait = response.status_code, _retry_after(response)
            if status == 429:
                self._gate.slow_down(wait if wait <= LONGEST_WAIT_SECONDS else 0)
        if status == 200:
            self.exchanges.append(Exchange(path, query, response.content))
            try:
                return Document.parse(json.loads(response.content, parse_float=Decimal))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise BoondError(f"BoondManager's answer to {path} is not the JSON expected.") from None
        message = f"BoondManager answered {path} with HTTP {status}{_explanation(response)}."
        if status != 429 and status < 500:
            raise BoondError(message, status)
        if wait > LONGEST_WAIT_SECONDS:
            raise BoondError(f"{message} It asks for a wait of {wait:.0f} s.", 429)
        transient = _TransientError(message, status)
        transient.retry_after = wait
        raise transient


def concurrently(function: Callable[[T], R], arguments: Iterable[T]) -> list[R]:
    """In order. Calls may nest, since it is the client's gate that limits the requests."""
    pool = ThreadPoolExecutor(MAX_AT_ONCE)
    try:
        return list(pool.map(function, arguments))
    finally:
        pool.shutdown(cancel_futures=True)


def _retry_after(response: httpx2.Response) -> float:
    value = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return 0.0


def _explanation(response: httpx2.Response) -> str:
    """In our own words, because a server's could repeat the token."""
    if response.status_code == 401 or b"xJwtClient" in response.content:
        return f": check {', '.join(VARIABLES[1:])}"
    if response.status_code == 403:
        is_page = response.content.lstrip().startswith(b"<")
        return ": a firewall blocked the call" if is_page else ": this user lacks the right"
    if missing := re.findall(rb'"parameter":\s*"([A-Za-z]{1,30})"', response.content):
        return f": it wants {b', '.join(missing).decode()}"
    return ""
