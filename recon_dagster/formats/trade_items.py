"""The JSON for an e-mail's trades, which the command and the API give and a file of labels holds."""

from typing import Literal

from pydantic import BaseModel, Field


class TradeItem(BaseModel, extra="forbid", defer_build=True):
    """One Murex id. A value that could not be read is null."""

    valuedate: str | None = Field(pattern=r"^\d\d/\d\d/\d{4}$")
    counterparty: str | None
    legal_entity: str | None = None
    trade_id: int
    display_ccy: str | None = Field(pattern=r"^[A-Z]{3}$")
    pv: int | float | None
    breakclause: Literal["Y", "N"] | None


class ExtractionResult(BaseModel, extra="forbid", defer_build=True):
    items: list[TradeItem]
