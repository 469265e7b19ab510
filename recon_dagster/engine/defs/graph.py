"""The helpers with which a workflow's `defs.py` states its assets and what each one reads.

An edge means that one asset's code reads the other's tables or files. A test holds both directions.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import dagster as dg

from recon_dagster.casebook.tables import ANSWERS, CASES, DECISIONS
from recon_dagster.core.canonical import digest
from recon_dagster.engine.configuration import reference_hashes
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.defs.metadata import code_reference, table_spec
from recon_dagster.warehouse.tables import Connection, Table, scalar
from recon_dagster.workspace.tables import DELIVERIES, FETCHES, PARTITIONS

Version = Callable[[Workspace, Connection], object]


@dataclass(frozen=True)
class Node:
    """An asset, with the tables and the files in reference/ that it stands for."""

    spec: dg.AssetSpec
    tables: Sequence[Table] = ()
    files: Sequence[str] = ()
    version: Version | None = None  # for an asset that Dagster does not make, and only observes


class Graph:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self.nodes: dict[str, Node] = {}
        self.raising_cases: Sequence[Node] = ()

    def table(self, table: Table, deps: Sequence[Node], also: Sequence[Table] = ()) -> Node:
        """A table that the intake or a stage fills. `also` are others that are written along with it."""
        stage = next((stage for stage in self.workflow.stages if stage.table is table), None)
        spec = table_spec(
            table,
            self.workflow.name,
            deps=[node.spec for node in deps],
            skippable=True,
            code_version=str(self.workflow.rules_version),
        )
        code = code_reference(stage.compute if stage else self.workflow.intake.read)
        tables = [table, *(stage.details if stage else ()), *also]
        return self._add(Node(spec.merge_attributes(metadata=code), tables))

    def deliveries(self) -> Node:
        """Reading the archived files, or the order in which they came."""
        description = "The files taken from the inbox and archived, in order of arrival."
        version = self._hash_of(DELIVERIES.name)
        return self._observed("deliveries", description, "file", version, [DELIVERIES, PARTITIONS])

    def files(self, name: str, description: str, patterns: Sequence[str]) -> Node:
        """Files in reference/. `name` follows the workflow's, as in `dividends_reference`."""

        def version(workspace: Workspace, _: Connection) -> object:
            return reference_hashes(workspace, patterns)

        return self._observed(name, description, "file", version, files=patterns)

    def remembered_answers(self) -> Node:
        description = "What people have answered to the workflow's questions."
        return self._observed(
            "remembered_answers", description, "duckdb", self._hash_of("answers"), [ANSWERS]
        )

    def decisions(self) -> Node:
        description = "What people have decided about the workflow's cases."
        version = self._hash_of("(SELECT decisions.*, workflow FROM decisions JOIN cases USING (case_id))")
        return self._observed("decisions", description, "duckdb", version, [DECISIONS, CASES])

    def kept(self, name: str, description: str, tables: Sequence[Table]) -> Node:
        """The workflow's own record of what has happened, which its actions and `Writes` keep."""

        def version(_: Workspace, db: Connection) -> object:
            return [scalar(db, f"SELECT sum(hash(t)) FROM {table.name} AS t") for table in tables]

        return self._observed(name, description, "duckdb", version, tables)

    def fetched(self, description: str) -> Node:
        """The archived replies of the workflow's `services`."""
        name = self.workflow.name
        spec = dg.AssetSpec(f"{name}_answers", description=description, group_name=name, kinds={"python"})
        code = code_reference(self.workflow.services[0].fetch)
        return self._add(Node(spec.merge_attributes(metadata=code), [FETCHES]))

    def cases_come_from(self, *nodes: Node) -> None:
        """The stages whose findings and questions become cases."""
        self.raising_cases = nodes

    def specs(self, tables: Sequence[Table]) -> list[dg.AssetSpec]:
        return [self.nodes[table.name].spec for table in tables if table.name in self.nodes]

    def observations(
        self, workspace: Workspace, instance: dg.DagsterInstance
    ) -> Iterator[dg.AssetObservation]:
        """One for each observed asset that has changed since Dagster last heard of it."""
        with workspace.warehouse.read() as db:
            versions = [(n.spec.key, n.version(workspace, db)) for n in self.nodes.values() if n.version]
        for key, version in versions:
            tags = {
                "dagster/data_version": digest(version)[:16],
                "dagster/data_version_is_user_provided": "true",
            }
            last = instance.fetch_observations(key, limit=1).records
            if not last or not last[0].asset_observation or last[0].asset_observation.tags != tags:
                yield dg.AssetObservation(
                    key, tags=tags, metadata=version if isinstance(version, dict) else {}
                )

    def _hash_of(self, rows: str) -> Version:
        query = f"SELECT sum(hash(t)) FROM {rows} AS t WHERE workflow = ?"
        return lambda _, db: scalar(db, query, [self.workflow.name])

    def _observed(
        self,
        name: str,
        description: str,
        kind: str,
        version: Version,
        tables: Sequence[Table] = (),
        files: Sequence[str] = (),
    ) -> Node:
        group = self.workflow.name
        held = [table.name for table in tables] + [f"reference/{pattern}" for pattern in files]
        spec = dg.AssetSpec(
            f"{group}_{name}",
            description=description,
            group_name=group,
            kinds={kind},
            metadata={"holds": ", ".join(held)},
        )
        return self._add(Node(spec, tables, files, version))

    def _add(self, node: Node) -> Node:
        self.nodes[node.spec.key.path[0]] = node
        return node
