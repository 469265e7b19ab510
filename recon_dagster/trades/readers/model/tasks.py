"""What the model is asked about an e-mail that the rules cannot read. It only quotes."""

from typing import Literal

from recon_dagster.llm.tasks import Shape, Task


class QuotedTrade(Shape):
    trade_id: str
    pv: str | None
    display_ccy: str | None
    valuedate: str | None
    counterparty: str | None
    breakclause: str | None


class QuotedTrades(Shape):
    trades: list[QuotedTrade]


QUOTE_TRADES = Task(
    "trades",
    "The document is a sales e-mail about swaps, with the newest message first. List one trade for each "
    "Murex id, and none for a total. For each field, copy the words that give it exactly as they stand, or "
    "give null: trade_id is the Murex id; pv the present value with its sign, not the notional; display_ccy "
    "the PV's currency sign or code; valuedate the value or OB date; counterparty the client's full legal "
    "name with any bracketed former name; breakclause the phrase that affirms or denies a break clause. "
    "Never convert, compute or complete a value.",
    QuotedTrades,
    max_reply_tokens=1500,
)


class Change(Shape):
    because: str
    trade_id: str
    operation: Literal[
        "set_pv",
        "set_display_ccy",
        "set_valuedate",
        "set_counterparty",
        "negate_pv",
        "multiply_pv_by_1000",
        "divide_pv_by_1000",
        "multiply_pv_by_1000000",
        "add_break_clause",
        "remove_break_clause",
        "drop",
    ]
    value: str | None


class Changes(Shape):
    changes: list[Change]


PROPOSE_CHANGES = Task(
    "trade_changes",
    "The document has a sales e-mail about swaps, with the newest message first, the trades that were read "
    "from it, and the passages that were left unread. List each change that an unread passage makes to one "
    "of those trades, and none for a passage that changes nothing. because is the unread words that say so, "
    "copied exactly. trade_id is the trade's Murex id. For an operation that starts with set_, value is the "
    "new value, copied exactly from the e-mail; otherwise it is null. To exchange two trades' values, set "
    "each. Never convert, compute or complete a value.",
    Changes,
    max_reply_tokens=1500,
)
