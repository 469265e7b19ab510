"""The mapping page. Its form holds the draft's text, and the value that each control was shown with."""

from collections import defaultdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response
from pydantic import Json, TypeAdapter, ValidationError

from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.visit import Field, Submitting, Visit, Visiting
from recon_dagster.desk.work.results import NotFoundError
from recon_dagster.engine.sources import previews, subjects
from recon_dagster.engine.sources.mapping import Choices, SourceMapping, View
from recon_dagster.engine.sources.tables import HARMLESS

router = APIRouter(prefix="/mapping/{about}/{key}")
About = Literal["delivery", "upload", "reference"]
# A control's name is JSON: the field of `Choices` that it fills, and its key there.
_CONTROLS = TypeAdapter(Json[dict[str, list[str]]])
_NAME = TypeAdapter(
    Json[
        tuple[Literal["columns"], tuple[int, int]]
        | tuple[Literal["constants"], tuple[int, str]]
        | tuple[Literal["meanings"], tuple[int, str, str]]
        | tuple[Literal["headers"], int]
        | tuple[Literal["settings"], tuple[str, ...]]
    ]
)


async def _choices(request: Request, shown: Field = "{}") -> Choices:
    form, changed = await request.form(), defaultdict[str, dict[Any, Any]](dict)
    try:
        for name, before in _CONTROLS.validate_python(shown).items():
            if (values := [str(own) for own in form.getlist(name)]) != before:
                kind, key = _NAME.validate_python(name)
                changed[kind][key] = values if kind == "settings" else "".join(values[:1])
    except ValidationError as error:
        raise ReconError("This form is damaged. Open the page again.") from error
    return Choices(**changed)


@router.get("")
def mapping(visit: Visiting, about: About, key: str) -> Response:
    mapping = _mapping(visit, about, key)
    return _page(visit, mapping, mapping.version, *_viewed(mapping, mapping.start(), None))


@router.post("")
def edit(
    visit: Submitting,
    about: About,
    key: str,
    choices: Annotated[Choices, Depends(_choices)],
    text: Field = "",
    version: Field = "",
    save: Annotated[bool, Form()] = False,
) -> Response:
    actor, mapping = visit.actor, _mapping(visit, about, key)
    text, view, error = _viewed(mapping, text, choices)
    if save and view and not error:
        try:
            if version != mapping.version:
                raise ConflictError(
                    "Someone has saved this profile since you opened it. Start again from it."
                )
            return visit.redirect(f"/sources/changes/{mapping.try_out(view, actor)}")
        except ReconError as refusal:
            error = str(refusal)
    return _page(visit, mapping, version, text, view, error)


def _mapping(visit: Visit, about: About, key: str) -> SourceMapping:
    if about == "delivery" and not (key.isdecimal() and len(key) < 19):
        raise NotFoundError("There is no such delivery.")
    if about == "delivery":
        return SourceMapping(visit.workspace, subjects.of_delivery(visit.workspace, int(key)))
    find = subjects.of_offer if about == "upload" else subjects.of_reference
    return SourceMapping(visit.workspace, find(visit.workspace, key))


def _viewed(mapping: SourceMapping, text: str, choices: Choices | None) -> tuple[str, View | None, str]:
    """Choices that spoil the profile are dropped. A mistake in its text leaves only the text to show."""
    try:
        edited = mapping.edit(text, choices) if choices else text
        return edited, mapping.view(edited), ""
    except ReconError as error:
        return (*_viewed(mapping, text, None)[:2], str(error)) if choices else (text, None, str(error))


def _page(
    visit: Visit, mapping: SourceMapping, version: str, text: str, view: View | None, fault: str
) -> Response:
    return visit.page(
        "sources/mapping.html",
        mapping=mapping,
        version=version,
        text=text,
        view=view,
        fault=fault,
        by_state=previews.by_state,
        harmless=HARMLESS,
    )
