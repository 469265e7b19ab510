"""Which item of the master a line orders."""

from dataclasses import dataclass

from recon_dagster.orders.models.codes import ITEM_IDS, SINGLE_PIECES
from recon_dagster.orders.models.master import IdKey, IdKind, Item, Master
from recon_dagster.orders.models.orders import ItemId, Line

_KINDS = {code: kind for code, meaning in ITEM_IDS.items() for kind in IdKind if kind == meaning}
_EITHER_SIDES = {code for code, meaning in ITEM_IDS.items() if meaning == "either_sides"}
_PERHAPS_OURS = {code for code, meaning in ITEM_IDS.items() if meaning == "perhaps_ours"}


@dataclass(frozen=True)
class WrongItem:
    sku: str | None
    expected: str | None
    received: str
    reason: str


@dataclass(frozen=True)
class CannotTell:
    reason: str


class Catalogue:
    """A master that remembers which item each set of ids names, since orders repeat them."""

    def __init__(self, master: Master) -> None:
        self.master = master
        self._known: dict[tuple[tuple[ItemId, ...], str | None], Item | WrongItem | CannotTell] = {}

    def identify(self, line: Line) -> Item | WrongItem | CannotTell:
        named = line.item_ids, line.uom
        return self._known.get(named) or self._known.setdefault(named, _identify(line, self.master))


def _identify(line: Line, master: Master) -> Item | WrongItem | CannotTell:
    keys = {
        master.key(kind, _in_full(item_id)): item_id
        for item_id in line.item_ids
        if (kind := _KINDS.get(item_id.qualifier)) and kind in master.id_kinds
    }
    found = [item for key in keys for item in master.items.get(key, ())] or _by_other_ids(line, master)
    if not found:
        return _unknown(line, keys)
    candidates = list(dict.fromkeys(found))
    agreeing = [item for item in candidates if not _contradiction(item, line, keys)]
    if not agreeing:
        trusted = next((c for kind in IdKind for c in candidates if _has(c, kind, keys)), candidates[0])
        return _contradiction(trusted, line, keys) or trusted
    if len(agreeing) > 1:
        agreeing = [item for item in agreeing if item.terms_for(line.uom)] or agreeing
    if len(agreeing) > 1:
        return CannotTell(f"{line.item} fits both {agreeing[0].sku} and {agreeing[1].sku}")
    return _second_meaning(agreeing[0], line, master) or agreeing[0]


def _second_meaning(item: Item, line: Line, master: Master) -> CannotTell | None:
    """An id that contradicts nothing may still be another item's, or that of a case of this one."""
    for qualifier, value in line.item_ids:
        if qualifier in _EITHER_SIDES or qualifier in _PERHAPS_OURS:
            named = master.find(value, (IdKind.SKU, IdKind.BUYER_ITEM))
            if named and item not in named:
                return CannotTell(f"{line.item} fits both {item.sku} and {named[0].sku}")
    # Cases are often ordered by the piece's barcode, so only the reverse is in doubt.
    if line.uom in SINGLE_PIECES and len(item.terms) > 1 and (terms := item.terms_for(line.uom)):
        stated = {IdKind.UPC.key(_in_full(i)) for i in line.item_ids if _KINDS.get(i.qualifier) is IdKind.UPC}
        own = set(map(IdKind.UPC.key, item.ids(IdKind.UPC, terms.uom)))
        if stated and own and not stated & own:
            return CannotTell(f"it orders pieces of {item.sku} by the barcode of another unit")
    return None


def _in_full(item_id: ItemId) -> str:
    value = item_id.value
    if item_id.qualifier == "UI" and len(value) == 11 and value.isdecimal():  # a UPC less its check digit
        value += str(-(3 * sum(map(int, value[::2])) + sum(map(int, value[1::2]))) % 10)
    return value


def _by_other_ids(line: Line, master: Master) -> list[Item]:
    """Also by a buyer's number where the master keeps none: that buyer then uses the supplier's."""
    qualifiers = _EITHER_SIDES | _PERHAPS_OURS
    if IdKind.BUYER_ITEM not in master.id_kinds:
        qualifiers |= {qualifier for qualifier, kind in _KINDS.items() if kind is IdKind.BUYER_ITEM}
    return [
        item
        for qualifier, value in line.item_ids
        if qualifier in qualifiers
        for item in master.find(value, (IdKind.SKU, IdKind.BUYER_ITEM))
    ]


def _unknown(line: Line, keys: dict[IdKey, ItemId]) -> WrongItem | CannotTell:
    compared = [item_id for kind in IdKind for (own, _), item_id in keys.items() if own is kind]
    compared += [item_id for item_id in line.item_ids if item_id.qualifier in _EITHER_SIDES]
    if compared:
        return WrongItem(None, None, compared[0].value, f"No item is listed as {line.item}.")
    if line.item_ids:
        return CannotTell(f"items.csv has no column to look up {line.item} in")
    return CannotTell("it names no item")


def _contradiction(item: Item, line: Line, keys: dict[IdKey, ItemId]) -> WrongItem | None:
    """A line may carry several ids of a kind, such as a unit's and a case's. One that agrees is enough."""
    for key, item_id in keys.items():
        kind = key[0]
        if key not in item.keys and not _has(item, kind, keys) and (listed := item.ids(kind, line.uom)):
            expected = ", ".join(listed)
            reason = f"The line's ids disagree: the {kind} of {item.sku} is {expected}, not {item_id.value}."
            return WrongItem(item.sku, expected, item_id.value, reason)
    return None


def _has(item: Item, kind: IdKind, keys: dict[IdKey, ItemId]) -> bool:
    return any(key[0] is kind and key in item.keys for key in keys)
