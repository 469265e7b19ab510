"""Each source with its last delivery, its profile, its unused columns and its remembered answers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from recon_dagster.casebook.answers import list_answers
from recon_dagster.core.errors import ReconError
from recon_dagster.core.groups import grouped
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.sources.subjects import may_be_mapped
from recon_dagster.engine.sources.tables import table_top
from recon_dagster.engine.sources.trials import incoming_of
from recon_dagster.warehouse.tables import Row, select
from recon_dagster.workspace.tables import Delivery

_LAST_DELIVERIES = """
    WITH own AS (SELECT DISTINCT delivery_id, source FROM ({query}))
    SELECT source, count(*) OVER (PARTITION BY source) AS files,
           deliveries.* REPLACE ([]::VARCHAR[] AS partition_keys)
    FROM deliveries JOIN own USING (delivery_id) WHERE workflow = ? AND state = 'loaded'
    QUALIFY position = max(position) OVER (PARTITION BY source)
    ORDER BY source
"""


@dataclass(frozen=True)
class Source:
    """One that only answers name, such as a customer or a reference file, has no delivery."""

    workflow: str
    name: str
    answers: Sequence[Row]
    files: int = 0
    last: Delivery | None = None
    is_table: bool = False
    profile: str = ""  # its path under reference/
    unused_columns: Sequence[str] = ()


def list_sources(workspace: Workspace, workflow: Workflow) -> Iterator[Source]:
    """Reads no file: `described` does, for the few on a page."""
    with workspace.warehouse.read() as db:
        rows = select(db, _LAST_DELIVERIES.format(query=workflow.sources.query), [workflow.name])
        answers = grouped(list_answers(db, workflow.name), lambda answer: str(answer["source"]))
    for row in rows:
        name, files = row.pop("source"), row.pop("files")
        yield Source(workflow.name, name, answers.pop(name, []), files, Delivery(**row))
    yield from (Source(workflow.name, name, own) for name, own in answers.items())


def described(workspace: Workspace, source: Source) -> Source:
    """With the profile and the unused columns of its last file, if that is a table."""
    workflow = workspace.workflows[source.workflow]
    if (mapper := workflow.sources.mapper) and source.last and may_be_mapped(workflow, source.last):
        with suppress(ReconError):  # a banner names a mistake in a profile
            (file,) = incoming_of(workspace, workflow, [source.last])
            if placement := mapper.place(workspace, file):
                unused = [own.name for own in table_top(file.file, placement).columns if own.is_unused]
                profile = placement.path if (workspace.reference / placement.path).is_file() else ""
                return replace(source, is_table=True, profile=profile, unused_columns=unused)
    return source
