"""What the model is asked about an e-mail that the rules cannot read. It only quotes."""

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
