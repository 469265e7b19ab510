"""BoondManager's answers, which resemble JSON:API. Nearly every attribute is optional."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.formats.numbers import LARGEST, parse_number

Item = Mapping[str, Any]


class BoondError(ReconError):
    """A call that gave nothing usable. `status` is 0 where there was no HTTP answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Document:
    items: list[Item] = field(default_factory=list)
    # Ids are unique only within a type.
    included: dict[tuple[str, str], Item] = field(default_factory=dict)
    total: int | None = None

    @classmethod
    def parse(cls, body: Any) -> "Document":
        data = body["data"]
        items = data if isinstance(data, list) else [data]
        if not all(isinstance(item, dict) for item in items):
            raise TypeError("data holds no records")
        included = {(item["type"], str(item["id"])): item for item in body.get("included") or ()}
        total = ((body.get("meta") or {}).get("totals") or {}).get("rows")
        return cls(items, included, None if total is None else int(total))

    @classmethod
    def joined(cls, documents: Iterable["Document"]) -> "Document":
        items: dict[tuple[str, str], Item] = {}
        included: dict[tuple[str, str], Item] = {}
        for document in documents:
            items.update({(item.get("type", ""), id_of(item)): item for item in document.items})
            included.update(document.included)
        return cls(list(items.values()), included, len(items))

    @property
    def item(self) -> Item:
        if not self.items:
            raise BoondError("BoondManager's answer holds no record.")
        return self.items[0]

    def related(self, item: Item, name: str) -> Item:
        """The included record, or else the bare link, or else nothing."""
        target = link(item, name)
        return self.included.get((target.get("type", ""), id_of(target)), target)


def id_of(item: Item) -> str:
    return str(item.get("id") or "")


def attributes(item: Item) -> Item:
    return item.get("attributes") or {}


def link(item: Item, name: str) -> Item:
    """Inside a timesheet, links are inline and have no `data` wrapper unless they are empty."""
    target = (item.get("relationships") or item).get(name) or {}
    return target.get("data", target) or {}


def links(item: Item, name: str) -> list[Item]:
    return list(((item.get("relationships") or {}).get(name) or {}).get("data") or ())


def text(item: Item, name: str) -> str:
    return str(attributes(item).get(name) or "").strip()


def person_name(item: Item) -> str:
    return f"{text(item, 'firstName')} {text(item, 'lastName')}".strip()


def emails(item: Item) -> list[str]:
    return [address for name in ("email1", "email2", "email3") if (address := text(item, name))]


def number(value: object) -> Decimal | None:
    """None for a missing value and for "notUsed", and never zero in their place."""
    if isinstance(value, str):
        return parse_number(value, ".")
    is_number = isinstance(value, int | Decimal) and not isinstance(value, bool)
    return Decimal(str(value)) if is_number and abs(Decimal(str(value))) < LARGEST else None


def day(value: object) -> date | None:
    try:
        return date.fromisoformat(str(value)[:10]) if value else None
    except ValueError as error:
        raise BoondError(f"BoondManager gave {quoted(value)} as a date.") from error
