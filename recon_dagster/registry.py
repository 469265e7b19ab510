"""Names the workflows. Each is imported only when it is asked for, which keeps commands quick to start."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recon_dagster.engine.contract import Workflow

NAMES = (
    "dividends",
    "workers",
    "holdings",
    "orders",
    "trades",
    "ledgers",
)


class _Registry(Mapping[str, "Workflow"]):
    def __getitem__(self, name: str) -> "Workflow":
        if name not in self:
            raise KeyError(name)
        workflow: Workflow = import_module(f"recon_dagster.{name}.workflow").WORKFLOW
        return workflow

    def __contains__(self, name: object) -> bool:
        return name in NAMES

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


WORKFLOWS: Mapping[str, "Workflow"] = _Registry()
