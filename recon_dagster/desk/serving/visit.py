"""One request as the routes see it: who asks, in which workspace, and how to answer."""

import hmac
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, unquote, urlsplit

from fastapi import Depends, Form, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.access import Gate, Visitor
from recon_dagster.desk.serving.health import Health
from recon_dagster.desk.serving.rendering import TEMPLATES
from recon_dagster.desk.serving.runner import Runner
from recon_dagster.desk.serving.standby import DeskWorkspace
from recon_dagster.desk.work.overview import waiting_counts
from recon_dagster.desk.work.results import NotFoundError
from recon_dagster.engine.contract import Step, Workflow
from recon_dagster.warehouse.store import WarehouseUnavailableError
from recon_dagster.workspace.desk_settings import DeskSettings

_NOTICE = "recon_notice"
_NOTICE_BYTES = 1200  # quoted, it is at most three times as long, and a cookie holds 4,096
_STATUSES = {NotFoundError: 404, ConflictError: 409, WarehouseUnavailableError: 503}


@dataclass(frozen=True)
class Desk:
    """What lasts from request to request."""

    home: Path
    workflows: Mapping[str, Workflow]
    settings: DeskSettings
    gate: Gate
    runner: Runner
    health: Health = field(default_factory=Health)


@dataclass
class Visit:
    desk: Desk
    request: Request
    workspace: DeskWorkspace
    session_id: str
    visitor: Visitor | None = None

    @property
    def actor(self) -> str:
        """The name under which a change is made. Viewers have none, so they can change nothing."""
        if not self.visitor or not self.visitor.may_decide:
            raise HTTPException(403, "Viewers can read but not change anything. Ask for the analyst role.")
        return self.visitor.name

    def acting(self) -> AbstractContextManager[Step]:
        return self.workspace.acting(self.actor)

    def came_from(self, otherwise: str = "/") -> str:
        """The page whose form was sent. Its browser names it to this site alone."""
        _, _, path, query, _ = urlsplit(self.request.headers.get("referer", ""))
        return own_page(f"{path}?{query}".rstrip("?"), otherwise)

    def start_run(self) -> None:
        if self.actor:
            self.desk.runner.wake()

    def resume(self) -> None:
        """Runs what waited on a change. Where Dagster's daemon is up, its sensors do that."""
        if not self.desk.settings.dagster_url:
            self.desk.runner.wake()

    def page(self, template: str, status: int = 200, **context: object) -> HTMLResponse:
        with self.workspace.warehouse.read() as db:
            counts = waiting_counts(db)
        mistakes = self.desk.health.mistakes(self.workspace)
        banners = {
            "mistakes": mistakes,
            "failure": "" if mistakes else self.desk.health.failure(self.workspace, self.desk.runner),
            "on_standby": self.workspace.warehouse.on_standby,
        }
        return self.bare_page(template, status, counts=counts, **banners, **context)

    def bare_page(self, template: str, status: int = 200, **context: object) -> HTMLResponse:
        """A page that needs no warehouse."""
        notice = unquote(self.request.cookies.get(_NOTICE, ""))
        shared: dict[str, object] = {
            "desk": self.desk,
            "visitor": self.visitor,
            "path": self.request.url.path,
            "form_token": self.desk.gate.form_token(self.session_id),
            "notice": notice,
            "counts": {},
            "on_standby": False,
            "mistakes": [],
            "failure": "",
            "error": "",
        }
        response = HTMLResponse(TEMPLATES.get_template(template).render(shared | context), status)
        if notice:
            response.delete_cookie(_NOTICE)
        return response

    def redirect(self, url: str, notice: str = "") -> RedirectResponse:
        response = RedirectResponse(url, 303)
        if notice:
            kept = notice.encode()[:_NOTICE_BYTES].decode(errors="ignore")
            response.set_cookie(_NOTICE, quote(kept), max_age=60, httponly=True, samesite="strict")
        return response


def own_page(target: str, otherwise: str = "/") -> str:
    """A link to the desk must not be able to send people on to another site."""
    return target if re.fullmatch(r"/(?![/\\])[^\s\\]*", target) else otherwise


def status_of(error: ReconError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)


async def _current(request: Request) -> Visit:
    visit: Visit = request.state.visit
    return visit


Visiting = Annotated[Visit, Depends(_current)]
PageNumber = Annotated[int, Query(ge=1, le=10_000_000)]
Field = Annotated[str, Form()]


async def _submitted(visit: Visiting, form_token: Field = "") -> Visit:
    if not hmac.compare_digest(form_token.encode(), visit.desk.gate.form_token(visit.session_id).encode()):
        raise HTTPException(
            403, "This form has expired, so nothing was recorded. Open its page and send it again."
        )
    return visit


Submitting = Annotated[Visit, Depends(_submitted)]
