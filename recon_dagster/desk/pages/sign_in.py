from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response

from recon_dagster.desk.serving.access import new_session_id
from recon_dagster.desk.serving.visit import Field, Submitting, Visiting, own_page
from recon_dagster.workspace.accounts import Accounts

router = APIRouter()
PATH = "/sign-in"


@router.get(PATH)
def form(visit: Visiting, then: str = "/") -> Response:
    if visit.visitor:
        return visit.redirect(own_page(then))
    return visit.bare_page("sign_in.html", then=then, name="")


@router.post(PATH)
def sign_in(
    visit: Submitting,
    name: Annotated[str, Form(max_length=200)] = "",
    password: Field = "",
    then: Field = "/",
) -> Response:
    try:
        visit.session_id = visit.desk.gate.sign_in(Accounts(visit.workspace), name, password)
    except HTTPException as error:
        return visit.bare_page("sign_in.html", error.status_code, error=error.detail, then=then, name=name)
    return visit.redirect(own_page(then))


@router.post("/sign-out")
def sign_out(visit: Submitting) -> Response:
    visit.desk.gate.sign_out(visit.session_id)
    visit.session_id = new_session_id()
    return visit.redirect(PATH)
