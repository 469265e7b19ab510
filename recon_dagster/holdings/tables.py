from recon_dagster.holdings import models
from recon_dagster.warehouse.tables import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DELIVERY_ID,
    INTEGER,
    JSON,
    PARTITION_KEY,
    TEXT,
    TEXTS,
    Column,
    Schema,
    Table,
)


def _optional(name: str, kind: str, description: str) -> Column:
    return Column(name, kind, description, nullable=True)


_ROW = Column("row", INTEGER, "The row in its file; in XML, OFX and JSON, its place among the positions.")
_HOUSEHOLD = _optional("household", TEXT, "The partition key of its household.")
_CHECK = Column("check_name", TEXT, "Which of the seven checks.", values=models.CheckName)
_VERDICT = Column("verdict", TEXT, "The household's verdict.", values=models.Verdict)
_POSITION = (
    Column("account", TEXT, "The account; empty where the file names none."),
    _optional("symbol", TEXT, "The ticker, or what the file has in its place."),
    _optional("identifier", TEXT, "The CUSIP or ISIN."),
    _optional("name", TEXT, "The security's name."),
    _optional("quantity", DECIMAL, "Shares, units, contracts or face value."),
    _optional("price", DECIMAL, "As quoted, in the security's own currency."),
    _optional("sleeve", TEXT, "Its row in the drift table."),
    _optional("as_of", DATE, "The date of the mark, else of the file."),
    _optional("acquired", DATE, "When it was bought."),
    _optional("parent", TEXT, "The fund that a look-through row belongs to."),
    _optional("source", TEXT, "Where a held-away account's data comes from."),
    _optional("currency", TEXT, "The currency that it is totalled in, if the file states one."),
    _optional("fx_rate", DECIMAL, "The file's own rate from the security's currency to that one."),
    _optional("lot", TEXT, "The lot, or the cash or margin side of the account."),
)

FILES = Table(
    "holdings_files",
    "What each delivered file was taken for, and what in it was not read.",
    (
        DELIVERY_ID,
        Column(
            "role",
            TEXT,
            "What it holds; null until a question is answered.",
            nullable=True,
            values=models.Role,
        ),
        Column("source", TEXT, "Its layout or format. Answers are remembered for this."),
        _optional("profile", TEXT, "The profile that it was read with."),
        Column("unread", JSON, "The columns and lines that nothing lists as understood or harmless."),
    ),
)
LINES = Table(
    "holdings_positions",
    "Every delivered position as its file states it, current or not.",
    (
        DELIVERY_ID,
        _ROW,
        *_POSITION,
        _optional("multiplier", DECIMAL, "Units for each contract."),
        _optional("market_value", DECIMAL, "The stated value, before `fx_rate`."),
        _optional("cost_basis", DECIMAL, "The stated total cost, before `fx_rate`."),
        _optional("unit_cost", DECIMAL, "The stated cost of one unit."),
        _optional(
            "asset_class", TEXT, "The file's asset class, which is the sleeve where no other is given."
        ),
        _optional("asset_type", TEXT, "The type in the file's own words."),
        _optional("excerpt", TEXT, "The entry's fields, where the file is not a table."),
        _HOUSEHOLD,
        _optional("status", TEXT, "The status or side in the file's own words."),
        _optional("price_currency", TEXT, "The price's currency, where the file gives it apart."),
        _optional("basis_currency", TEXT, "The cost's currency, where the file gives it apart."),
        _optional("unrealised", DECIMAL, "The stated gain, which is what a CFD is worth."),
        _optional("accrued", DECIMAL, "The stated accrued interest."),
    ),
)
BALANCES = Table(
    "holdings_balances",
    "Reported values, files' own totals, sweep funds, and accruals that could explain a gap.",
    (
        DELIVERY_ID,
        Column("kind", TEXT, "What the figure is.", values=models.BalanceKind),
        _optional("account", TEXT, "The account; null for the whole file or household."),
        Column("label", TEXT, "Its name."),
        Column("amount", DECIMAL, "The figure."),
        _optional("as_of", DATE, "The date given with a reported value."),
        _optional("currency", TEXT, "The sign or code given with it."),
        _HOUSEHOLD,
    ),
)
SLEEVES = Table(
    "holdings_sleeves",
    "Delivered sleeve assignments.",
    (
        DELIVERY_ID,
        Column("symbol", TEXT, "A ticker, identifier or name."),
        Column("sleeve", TEXT, "Its sleeve."),
        _optional("household", TEXT, "The partition key of its household; null for the whole firm."),
    ),
)
TRANSACTIONS = Table(
    "holdings_transactions",
    "Delivered transactions, which date each position's first funding and explain a change in value.",
    (
        DELIVERY_ID,
        Column("traded_on", DATE, "Its date."),
        _optional("account", TEXT, "The account; null matches any."),
        _optional("symbol", TEXT, "A ticker, identifier or name."),
        _optional("type", TEXT, "The type in the file's own words."),
        _optional("amount", DECIMAL, "The amount."),
        _optional("row", INTEGER, "The row in its file."),
        _HOUSEHOLD,
    ),
)
RETURNS = Table(
    "holdings_returns",
    "Delivered returns.",
    (
        DELIVERY_ID,
        _ROW,
        Column("level", TEXT, "What earned it.", values=models.Level),
        Column("name", TEXT, "The sleeve or position."),
        Column("period", TEXT, "Such as 1y."),
        Column("percent", DECIMAL, "The return, in percent."),
        _optional("start_value", DECIMAL, "The value when the period began."),
        _optional("sleeve", TEXT, "A position's sleeve, where the file gives it."),
        _HOUSEHOLD,
    ),
)
ARRIVALS = Table(
    "holdings_arrivals",
    "Which files came together. That ties a reported value without a date to its positions.",
    (
        DELIVERY_ID,
        PARTITION_KEY,
        Column("round", INTEGER, "The household's `done_version` after the file's first review."),
    ),
    key=("delivery_id", "partition_key"),
)

FLAGS = Table(
    "holdings_flags",
    "What the seven checks found in each household's current files, and the figure that it spoils.",
    (
        PARTITION_KEY,
        Column("number", INTEGER, "Its number in the report."),
        _CHECK,
        Column("scope", TEXT, "The position, account, sleeve or household."),
        Column("finding", TEXT, "What was found."),
        Column("contaminates", TEXT, "The downstream figure that cannot be trusted."),
        Column("blocking", BOOLEAN, "Whether the drift table itself would be wrong."),
    ),
)
CHECKS = Table(
    "holdings_checks",
    "The state of each of the seven checks for each household.",
    (
        PARTITION_KEY,
        _CHECK,
        Column("status", TEXT, "Its result.", values=models.Status),
        Column("lacked", TEXT, "The input that it lacked, for all positions or for some."),
    ),
)
VERDICTS = Table(
    "holdings_verdicts",
    "Each household's verdict, totals and report.",
    (
        PARTITION_KEY,
        Column("household", TEXT, "Its name, as it was first spelt."),
        _VERDICT,
        Column("checks_run", INTEGER, "How many of the seven could run."),
        _optional("holdings_total", DECIMAL, "The sum of the positions; null if their currencies differ."),
        _optional("reported_value", DECIMAL, "The given value, or the files' own totals."),
        _optional("difference", DECIMAL, "The holdings total less the reported value."),
        _optional("difference_pct", DECIMAL, "The difference in percent of the reported value."),
        Column("report", TEXT, "The report, in Markdown."),
    ),
)
_VALUED = (
    PARTITION_KEY,
    *_POSITION,
    _optional("market_value", DECIMAL, "The value, in the household's currency."),
    _optional("cost_basis", DECIMAL, "The total cost, in the household's currency."),
    Column("asset_type", TEXT, "The type that the checks took it for.", values=models.AssetType),
)
_CAVEATS = Column("caveats", TEXTS, "Each open question, and each flag on this position or its household.")
REVIEWED = Table(
    "holdings_reviewed_positions",
    "The current positions of every household as the checks saw them, even if it is blocked.",
    (*_VALUED, _CAVEATS),
)
CLEARED = Table(
    "cleared_holdings",
    "The current positions of each household that is not blocked, with their caveats.",
    (*_VALUED, _VERDICT, _CAVEATS),
)

# Each list of a file's `Contents`, with its table and the model of its rows.
ENTRIES: dict[str, tuple[Table, type[models.Entry]]] = {
    "lines": (LINES, models.Line),
    "balances": (BALANCES, models.Balance),
    "sleeves": (SLEEVES, models.SleeveTag),
    "transactions": (TRANSACTIONS, models.Transaction),
    "returns": (RETURNS, models.Return),
}
SOURCES = (FILES, *(table for table, _ in ENTRIES.values()))
RESULTS = (FLAGS, CHECKS, VERDICTS, REVIEWED, CLEARED)
SCHEMA = Schema("recon_dagster.holdings", (*SOURCES, ARRIVALS, *RESULTS))
