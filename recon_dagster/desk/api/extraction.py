"""`POST /api/extract`, which runs the command `recon trades extract` on an uploaded e-mail."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from recon_dagster.core.canonical import to_json
from recon_dagster.desk.serving.visit import Visiting
from recon_dagster.desk.work.uploads import safe_name
from recon_dagster.formats.trade_items import ExtractionResult

router = APIRouter()
_EMAIL_SUFFIXES = {
    "message/rfc822": ".eml",
    "application/vnd.ms-outlook": ".msg",
    "text/html": ".html",
    "text/plain": ".txt",
}
_FILE = {"type": "string", "contentMediaType": "application/octet-stream"}
_EMAIL_BODIES = {
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
    **{media_type: {"schema": _FILE} for media_type in _EMAIL_SUFFIXES},
}


async def _email(request: Request) -> tuple[str, bytes]:
    """Its name and content, from a form's file or from the whole body."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type in _EMAIL_SUFFIXES:
        return f"e-mail{_EMAIL_SUFFIXES[media_type]}", await request.body()
    async with request.form() as form:
        files = [field for _, field in form.multi_items() if not isinstance(field, str)]
        if len(files) != 1:
            cure = f"as a file in a form, or as the body with Content-Type {', '.join(_EMAIL_SUFFIXES)}"
            raise HTTPException(415, f"Send one e-mail: {cure}.")
        return safe_name(files[0].filename or ""), await files[0].read()


@router.post("/extract", openapi_extra={"requestBody": {"required": True, "content": _EMAIL_BODIES}})
def extract_trades(
    visit: Visiting, email: Annotated[tuple[str, bytes], Depends(_email)], response: Response
) -> ExtractionResult:
    """The trades in one sales e-mail. Nothing is stored. The header `Recon-Findings` lists what a person
    should look at, such as `unread_text`."""
    name, content = email
    with TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.write_bytes(content)
        report = visit.workspace.workflows["trades"].commands["extract"](visit.workspace, path)
    document = json.loads(to_json(report.document))
    response.headers["Recon-Findings"] = ", ".join(sorted({found["kind"] for found in document["findings"]}))
    return ExtractionResult.model_validate(document["extraction"])
