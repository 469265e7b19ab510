"""Puts the desk together. Every request passes `_guard` before its body is read."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlencode

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from recon_dagster.core.errors import ReconError
from recon_dagster.desk.api import routes as api
from recon_dagster.desk.pages import (
    bench,
    case,
    outbox,
    overview,
    periods,
    queue,
    reference,
    results,
    rules,
    sign_in,
    sources,
    upload,
    write_offs,
)
from recon_dagster.desk.serving.access import COOKIE, Gate, new_session_id, require_safe_start
from recon_dagster.desk.serving.rendering import words
from recon_dagster.desk.serving.runner import Runner
from recon_dagster.desk.serving.standby import DeskWorkspace
from recon_dagster.desk.serving.visit import Desk, Visit, status_of
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.formats.files import MEGABYTE
from recon_dagster.workspace.accounts import Accounts
from recon_dagster.workspace.desk_settings import DeskSettings

_HEADERS = {
    # Should a file's text ever reach a page as markup, it could still neither run nor load anything.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def create_app(
    home: Path, workflows: Mapping[str, Workflow], settings: DeskSettings, runner: Runner | None = None
) -> FastAPI:
    require_safe_start(settings, Accounts(Workspace(home, workflows)))
    desk = Desk(home, workflows, settings, Gate(settings), runner or Runner(home))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        desk.runner.stop()

    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(
        title="recon", summary=api.SUMMARY, version="1", docs_url=None, redoc_url=None, lifespan=lifespan
    )
    app.state.desk = desk
    limited = APIRouter(max_body_size=settings.max_upload_mb * MEGABYTE)
    limited.include_router(api.router)
    for page in (
        overview,
        queue,
        case,
        rules,
        write_offs,
        results,
        bench,
        outbox,
        periods,
        upload,
        sources,
        sign_in,
        reference,
    ):
        limited.include_router(page.router, include_in_schema=False)
    app.include_router(limited)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.middleware("http")(_guard)
    for kind in (ReconError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refusal)
    return app


async def _guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    desk: Desk = request.app.state.desk
    try:
        desk.gate.screen(request)
    except HTTPException as error:
        return PlainTextResponse(error.detail, error.status_code, _HEADERS)
    known_id = request.cookies.get(COOKIE)
    visit = Visit(desk, request, DeskWorkspace(desk.home, desk.workflows), known_id or new_session_id())
    request.state.visit = visit
    try:
        response = _admit(visit) or await call_next(request)
    except (ReconError, HTTPException) as error:
        response = _refusal(request, error)
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "no-cache" if _is_static(request) else "no-store"
    if visit.session_id != known_id and not _is_api(request) and not _is_static(request):
        secure = (desk.settings.url or "").startswith("https:")
        response.set_cookie(COOKIE, visit.session_id, httponly=True, samesite="lax", secure=secure)
    return response


def _admit(visit: Visit) -> Response | None:
    """None lets the request through."""
    request, settings = visit.request, visit.desk.settings
    visit.visitor = visit.desk.gate.identify(request, Accounts(visit.workspace))
    if _is_api(request) and (not visit.visitor or (visit.visitor.has_session and request.method != "GET")):
        detail = "Send a token from `recon token add` as `Authorization: Bearer TOKEN`."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    if not visit.visitor and request.url.path != sign_in.PATH and not _is_static(request):
        if request.method == "GET":
            wanted, notice = f"{request.url.path}?{request.url.query}".rstrip("?"), ""
        else:
            wanted, notice = visit.came_from(), "Your sign-in had ended, so nothing was recorded."
        return visit.redirect(f"{sign_in.PATH}?{urlencode({'then': wanted})}", notice)
    if int(request.headers.get("content-length", 0)) > settings.max_upload_mb * MEGABYTE:
        raise HTTPException(
            413,
            f"An upload may hold {settings.max_upload_mb:,} MB. Put larger files in the inbox folder, "
            "or raise max_upload_mb under [desk] in recon.toml.",
        )
    return None


def _refusal(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        faults = (f"{_field_name(request, fault['loc'])}: {fault['msg']}." for fault in error.errors())
        status, message = 422, " ".join(faults)
    elif isinstance(error, ReconError):
        status, message = status_of(error), str(error)
    else:
        status, message = 500, "This is a fault in recon. The desk's own output has the details."
    if _is_api(request):
        return JSONResponse({"detail": message}, status, headers)
    visit: Visit = request.state.visit
    back = "" if request.method == "GET" else visit.came_from("")
    return visit.bare_page("refusal.html", status, message=message, code=status, back=back)


def _field_name(request: Request, place: Sequence[object]) -> str:
    return ".".join(map(str, place)) if _is_api(request) else words(place[-1])


def _is_api(request: Request) -> bool:
    return request.url.path.startswith(("/api/", "/openapi.json"))


def _is_static(request: Request) -> bool:
    return request.url.path.startswith("/static/")
