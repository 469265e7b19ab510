"""The JSON API. A route's docstring is its description in the OpenAPI document."""

from typing import Annotated

from fastapi import APIRouter, Depends, File, Form, Query, UploadFile
from fastapi.security import HTTPBearer

from recon_dagster.casebook import answers
from recon_dagster.casebook.cases import how_decided
from recon_dagster.core.canonical import to_json
from recon_dagster.desk.api import bench, extraction, models, periods, routine, sources
from recon_dagster.desk.serving.visit import Visiting
from recon_dagster.desk.work.queue import Filters, base_currency, find_cases
from recon_dagster.desk.work.results import require_case, require_workflow
from recon_dagster.desk.work.uploads import Dropped, follow, receive
from recon_dagster.engine.cases import answering
from recon_dagster.engine.cases.decide import Request, decide_in
from recon_dagster.engine.cases.story import story_document, tell_story

SUMMARY = (
    "Cases, decisions, uploads and matching. Money is a decimal string, dates are ISO, and times are UTC."
)

router = APIRouter(
    prefix="/api",
    # Only describes the token: the desk's guard has checked it by now.
    dependencies=[Depends(HTTPBearer(auto_error=False, description="From `recon token add`."))],
    responses={"4XX": {"model": models.Refusal, "description": "Refused, and nothing was changed."}},
    generate_unique_id_function=lambda route: route.name,
)


@router.get("/cases")
def list_cases(visit: Visiting, filters: Annotated[Filters, Query()]) -> models.CaseList:
    """One page of the queue. It takes the same filters as the queue's own address."""
    require_workflow(visit.workspace, filters.workflow)
    with visit.workspace.warehouse.read() as db:
        return models.CaseList.model_validate(find_cases(db, filters, base_currency(visit.workspace)))


@router.get("/cases/{case_id}")
def get_case(visit: Visiting, case_id: str) -> models.CaseStory:
    """A case's whole story, down to the source rows."""
    with visit.workspace.warehouse.read() as db:
        require_case(db, case_id)
    return models.CaseStory.model_validate_json(to_json(story_document(tell_story(visit.workspace, case_id))))


@router.post("/cases/{case_id}/decisions")
def decide_case(visit: Visiting, case_id: str, decision: models.Decision) -> models.Case:
    """Decides, confirms, reopens, puts off, comments or assigns, in the name of the token's account."""
    with visit.acting() as step:
        require_case(step.db, case_id)
        case = decide_in(step, Request(case_id, **decision.model_dump()))
        decided = how_decided(step.db, case)
    if decision.action not in ("assign", "comment"):
        visit.resume()
    return models.Case.model_validate(
        {"id": case.case_id, "age_days": case.age_days, **vars(case), **decided}
    )


@router.get("/answers")
def list_answers(visit: Visiting) -> list[models.Answer]:
    """The remembered answers. A question is a case: answer it with the decision `answer` and a value."""
    with visit.workspace.warehouse.read() as db:
        return [models.Answer.model_validate(answer) for answer in answers.list_answers(db)]


@router.delete("/answers/{answer_id}")
def forget_answer(visit: Visiting, answer_id: str) -> models.Answer:
    """Takes an answer back, so that its question is asked again."""
    with visit.acting() as step:
        answer = answering.forget(step, answer_id)
    visit.resume()
    return models.Answer.model_validate({"id": answer.answer_id, **vars(answer)})


@router.post("/uploads", status_code=202)
def upload_files(
    visit: Visiting,
    folder: Annotated[
        str, Form(description="An inbox folder, such as `dividends/books` or `ledgers/bank/ours`.")
    ],
    files: Annotated[list[UploadFile], File(description="One or more files.")],
    subfolder: Annotated[str, Form(description="A folder within it, such as a household.")] = "",
) -> models.Upload:
    """Puts files in the inbox and starts a run."""
    dropped = [Dropped(folder.strip("/"), file.filename or "", file.file, subfolder) for file in files]
    upload_id = receive(visit.workspace, dropped, visit.actor)
    visit.start_run()
    return get_upload(visit, upload_id)


@router.get("/uploads/{upload_id}")
def get_upload(visit: Visiting, upload_id: str) -> models.Upload:
    """How far an upload has come, with its results or the reason that a file was refused."""
    return models.Upload.model_validate(follow(visit.workspace, upload_id))


router.include_router(routine.router)
router.include_router(bench.router)
router.include_router(extraction.router)
router.include_router(periods.router)
router.include_router(sources.router)
