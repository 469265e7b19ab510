"""`accounts.csv` and `securities.csv`: what custody's names for accounts and securities mean in the books."""

from typing import NamedTuple

from recon_dagster.core.errors import quoted
from recon_dagster.formats.tables.reading import Field, Record, read_table
from recon_dagster.workspace.home import Home

ACCOUNTS, SECURITIES = "dividends/accounts.csv", "dividends/securities.csv"
_CUSTODIAN = Field("custodian", synonyms=("source",))
_THEIRS = ("custody_account", "custodian_account", "account_number", "theirs")
ACCOUNT_FIELDS = (
    Field("account", synonyms=_THEIRS, required=True),
    Field("portfolio", synonyms=("our_account", "books_account", "fund", "ours"), required=True),
    _CUSTODIAN,
)
_CODES = ("security", "ticker", "symbol", "cusip", "sedol", "name")
SECURITY_FIELDS = (Field("isin", required=True), *map(Field, _CODES), _CUSTODIAN)


class Alias(NamedTuple):
    is_account: bool
    custodian: str  # its inbox subfolder in lower case; empty for all
    stated: str  # in capitals
    meant: str


def read_aliases(workspace: Home) -> list[Alias]:
    aliases: dict[tuple[bool, str, str], Alias] = {}
    for name, fields in ((ACCOUNTS, ACCOUNT_FIELDS), (SECURITIES, SECURITY_FIELDS)):
        file = workspace.reference_file(name)
        for record in read_table(file, fields).records if file else ():
            for alias in _aliases(record, name == ACCOUNTS):
                if aliases.setdefault(alias[:3], alias).meant.upper() != alias.meant.upper():
                    raise record.error(f"{quoted(alias.stated)} stands for something else on an earlier row")
    return list(aliases.values())


def _aliases(record: Record, is_account: bool) -> list[Alias]:
    meant = record.text("portfolio" if is_account else "isin")
    stated = [text for name in (("account",) if is_account else _CODES) if (text := record.text(name))]
    if not meant or not stated:
        raise record.error("the row needs both what custody writes and what it stands for")
    custodian = (record.text("custodian") or "").lower()
    return [
        Alias(is_account, custodian, text.upper(), meant if is_account else meant.upper()) for text in stated
    ]
