"""Small statements in each format, and the commands on files given as text."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

from recon_dagster_tests.support import recon, recon_json

IBAN = "NL00EXMP0000001200"


class Payment(NamedTuple):
    day: date
    amount: Decimal
    reference: str = ""
    name: str = ""


def paid(day, amount, reference="", name=""):
    return Payment(date(2025, 3, day), Decimal(amount), reference, name)


def closing_of(payments, opening):
    return Decimal(opening) + sum(payment.amount for payment in payments)


def table(payments):
    rows = (f"{p.day},{p.amount},{p.reference},{p.name}\n" for p in payments)
    return "Date,Amount,Reference,Name\n" + "".join(rows)


def mt940(payments, opening=1000, number=1, account=IBAN, currency="EUR"):
    def figure(amount):
        return f"{abs(amount):.2f}".replace(".", ",")

    def balance(amount, day):
        return f"{'CD'[amount < 0]}{day:%y%m%d}{currency}{figure(amount)}"

    lines = [":20:TEST", f":25:{account}", f":28C:{number}", f":60F:{balance(opening, payments[0].day)}"]
    for p in payments:
        lines.append(
            f":61:{p.day:%y%m%d%m%d}{'CD'[p.amount < 0]}{figure(p.amount)}NTRF{p.reference or 'NONREF'}"
        )
        lines += [f":86:{p.name}"] * bool(p.name)
    return "\n".join([*lines, f":62F:{balance(closing_of(payments, opening), payments[-1].day)}", "-", ""])


def camt(payments, opening=1000, account=IBAN, currency="EUR", more=""):
    def signed(amount):
        mark = "DBIT" if amount < 0 else "CRDT"
        return f'<Amt Ccy="{currency}">{abs(amount):.2f}</Amt><CdtDbtInd>{mark}</CdtDbtInd>'

    def balance(code, amount, day):
        kind = f"<Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp>"
        return f"<Bal>{kind}{signed(amount)}<Dt><Dt>{day}</Dt></Dt></Bal>\n"

    entries = (
        f"<Ntry>{signed(p.amount)}<Sts><Cd>BOOK</Cd></Sts><BookgDt><Dt>{p.day}</Dt></BookgDt><NtryDtls><TxDtls>"
        f"<Refs><EndToEndId>{p.reference}</EndToEndId></Refs><RmtInf><Ustrd>{p.name}</Ustrd></RmtInf>"
        "</TxDtls></NtryDtls></Ntry>\n"
        for p in payments
    )
    return (
        '<?xml version="1.0"?>\n<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08">'
        "<BkToCstmrStmt>\n"
        f"<Stmt><Acct><Id><IBAN>{account}</IBAN></Id><Ccy>{currency}</Ccy></Acct>\n"
        + balance("OPBD", opening, payments[0].day)
        + balance("CLBD", closing_of(payments, opening), payments[-1].day)
        + f"{''.join(entries)}{more}</Stmt></BkToCstmrStmt></Document>\n"
    )


def bai2(payments, opening=1000, account=IBAN, currency="EUR"):
    """One group for each payment, since an entry takes its group's date."""
    lines, totals, balance = ["01,BANK,US,250331,0800,1,,,2/"], [], int(opening * 100)
    for p in payments:
        cents = int(p.amount * 100)
        totals.append(2 * balance + cents + abs(cents))
        lines += [
            f"02,US,BANK,1,{p.day:%y%m%d},,{currency},2/",
            f"03,{account},,010,{balance},,,015,{balance + cents},,/",
            f"16,{495 if cents < 0 else 195},{abs(cents)},Z,,{p.reference},{p.name}",
            f"49,{totals[-1]},3/",
            f"98,{totals[-1]},1,5/",
        ]
        balance += cents
    return "\n".join([*lines, f"99,{sum(totals)},{len(totals)},{len(lines) + 1}/", ""])


def ofx(payments, opening=1000, account=IBAN, currency="EUR"):
    entries = (
        f"<STMTTRN><TRNTYPE>OTHER<DTPOSTED>{p.day:%Y%m%d}<TRNAMT>{p.amount}<FITID>{number}"
        f"<REFNUM>{p.reference}<NAME>{p.name}</STMTTRN>\n"
        for number, p in enumerate(payments, 1)
    )
    end = f"{payments[-1].day:%Y%m%d}"
    return (
        f"OFXHEADER:100\n\n<OFX><STMTRS><CURDEF>{currency}<BANKACCTFROM><ACCTID>{account}</BANKACCTFROM>\n"
        f"<BANKTRANLIST><DTEND>{end}\n{''.join(entries)}</BANKTRANLIST>\n"
        f"<LEDGERBAL><BALAMT>{closing_of(payments, opening)}<DTASOF>{end}</LEDGERBAL></STMTRS></OFX>\n"
    )


FORMATS = (mt940, camt, bai2, ofx)


def saved(folder, *texts):
    paths = [folder / f"file-{number}.txt" for number in range(1, len(texts) + 1)]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    return paths


def read(folder, text, *options):
    return recon_json(folder, "ledgers", "read", *saved(folder, text), *options)


def refusal(folder, text):
    result = recon(folder, "ledgers", "read", *saved(folder, text))
    assert result.returncode == 2, result.stdout
    return result.stderr


def check(folder, *texts, options=(), definition=None):
    if definition is not None:
        (folder / "own.toml").write_text(definition, encoding="utf-8")
        options = ("--definition", folder / "own.toml")
    return recon_json(folder, "check", "ledgers", *saved(folder, *texts), *options)


def kinds(result, key="questions"):
    return [one["kind"] for one in result[key]]
