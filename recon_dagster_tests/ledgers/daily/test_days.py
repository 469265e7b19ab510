"""An account from one delivery to the next."""

from decimal import Decimal

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.ledgers.rules.clearing import EXAMPLES
from recon_dagster.ledgers.tables import queries
from recon_dagster_tests.ledgers.files import IBAN, camt, closing_of, mt940, paid, table

RENT, SALE = paid(3, "-800", "RENT-0301", "Alder Estates"), paid(3, "250", "INV-1001", "Birch Shop")
CHEQUE, FEE = paid(4, "-120", "CHQ-7731", "Cedar Cleaning"), paid(5, "-7.5", "", "Charges")
LATER = [paid(day, 100 + day, f"INV-20{day}", "Dunlin Cafe") for day in (11, 12, 13, 14)]


def test_an_item_is_carried_forward_becomes_a_case_after_its_grace_and_meets_its_partner(books, travel):
    books.deliver(table([RENT, SALE, CHEQUE]), mt940([RENT, SALE]))
    assert (books.verdict, books.open_amounts, books.kinds) == ("in_transit", [-120], [])
    travel("2025-03-10 12:00")
    assert books.settle() == []
    travel("2025-03-11 12:00")
    books.settle()
    assert (books.verdict, books.kinds) == ("differs", ["only_in_ours"])
    for day, band in (("2025-03-11", "0 to 7 days old"), ("2025-03-12", "8 to 30 days old")):
        assert band in [line["label"] for line in books.do("statement", "--day", day)["lines"]]

    books.deliver(theirs=mt940([CHEQUE._replace(day=LATER[0].day)], opening=450, number=2))
    assert (books.verdict, books.open_amounts, books.kinds) == ("agrees", [], [])
    assert books.audit_fault() is None


def test_a_plain_day_reads_only_the_open_items_and_the_latest_matches(books, monkeypatch):
    oldest, others = paid(1, 5, "INV-0001"), [paid(3, 1000 + n, f"INV-9{n:03}") for n in range(EXAMPLES)]
    books.deliver(table([oldest, *others, CHEQUE]), mt940([oldest, *others]))
    read, booked_of = set(), queries.booked_of
    monkeypatch.setattr(queries, "booked_of", lambda row: read.add(row["amount"]) or booked_of(row))
    books.deliver(table(LATER), mt940(LATER, opening=closing_of([oldest, *others], 1000), number=2))
    assert (read, books.open_amounts) == ({CHEQUE.amount, *(other.amount for other in others)}, [-120])


def test_an_empty_export_and_a_back_dated_entry_raise_nothing(books):
    heading = "Date,Account,Amount,Reference,Balance\n"
    books.deliver(f"{heading}2025-03-03,1200,-800,RENT-0301,200\n", mt940([RENT, SALE, CHEQUE]))
    books.deliver(heading)
    books.deliver(f"{heading}2025-02-28,1200,250,INV-1001,450\n2025-03-04,1200,-120,CHQ-7731,330\n")
    assert (books.verdict, books.kinds) == ("agrees", [])
    books.define("grace_days = 4")  # so that everything is counted again
    books.settle()
    assert (books.verdict, books.kinds) == ("agrees", [])


def test_a_gap_is_a_case_until_the_missing_statement_comes(books, travel):
    travel("2025-03-14 12:00")
    books.deliver(table([RENT, SALE, *LATER[2:]]), mt940([RENT, SALE]))
    books.deliver(theirs=mt940(LATER[2:], opening=673, number=3))
    assert (books.verdict, books.open_amounts, books.kinds) == ("differs", [], ["gap"])
    assert "does not follow" in books.refusal("sign")
    before_the_gap = books.do("statement", "--day", "2025-03-03")
    assert (before_the_gap["bank"], books.do("statement")["bank"]) == ("450", "900")
    assert "does not follow" not in str(before_the_gap["obstacles"])

    books.deliver(table(LATER[:2]), mt940(LATER[:2], opening=450, number=2))
    assert (books.verdict, books.kinds) == ("agrees", [])


def test_a_wrong_sum_is_a_case_though_every_entry_matches(books):
    books.deliver(*(mt940([RENT, SALE], number=n).replace("EUR450,00", "EUR451,00") for n in (1, 2)))
    assert (books.verdict, books.open_amounts, books.kinds) == ("differs", [], ["wrong_sum"] * 2)


def test_an_export_that_was_cut_short_is_a_case_until_the_whole_one_comes(books):
    whole = "Date,Amount,Reference,Balance\n2025-03-03,-800,RENT-0301,200\n2025-03-03,250,INV-1001,450\n"
    books.deliver(whole[:-2], mt940([RENT, SALE]))
    assert (books.verdict, "wrong_total" in books.kinds) == ("differs", True)
    books.deliver(ours=whole)
    assert (books.verdict, books.kinds) == ("agrees", [])


def test_overlapping_exports_count_once_and_equal_payments_twice(books):
    books.deliver(table([RENT, SALE, SALE]), mt940([RENT, SALE, SALE]))
    books.deliver(table([RENT, SALE, SALE, *LATER]), camt([RENT, SALE, SALE]))
    books.deliver(theirs=mt940(LATER, opening=700, number=2))
    assert books.sql("SELECT verdict, compared FROM partitions") == [{"verdict": "agrees", "compared": 14}]
    assert "(sent again): 3 entries of -300.00" in " ".join(books.do("statement")["notes"])
    books.withdraw(1)
    assert books.sql("SELECT verdict, compared FROM partitions") == [{"verdict": "agrees", "compared": 14}]


def test_nothing_agrees_or_closes_while_one_side_is_missing(books, travel):
    travel("2025-04-01 12:00")
    books.deliver(ours=table([RENT, SALE, CHEQUE]))
    assert (books.verdict, books.kinds) == ("waiting", ["side_behind"])
    (key,) = books.column("SELECT partition_key FROM partitions")
    books.deliver(theirs=mt940([RENT, SALE, FEE]))
    assert books.kinds == ["only_in_ours", "only_in_theirs"]
    assert books.sql("SELECT partition_key, label FROM partitions") == [
        {"partition_key": key, "label": f"bank: {IBAN} EUR"}
    ]
    books.withdraw(2)
    assert (books.verdict, books.kinds) == ("waiting", ["only_in_ours", "only_in_theirs", "side_behind"])
    assert "No file of the bank has come" in books.refusal("sign")


def test_an_entry_that_a_later_export_lacks_is_a_question_that_holds_the_account(books):
    books.deliver(table([RENT, CHEQUE, FEE]), mt940([RENT, FEE]))
    books.deliver(ours=table([RENT, FEE]))
    (question,) = books.cases()
    assert (books.verdict, books.open_amounts, question["kind"]) == ("held", [-120], "vanished_entry")
    books.decide(question["id"], "answer", value="withdrawn")
    books.settle()
    assert (books.verdict, books.open_amounts) == ("agrees", [])


def test_an_account_starts_from_its_opening_balances_and_the_items_open_then(books):
    old = paid(1, "-60", "CHQ-7001", "Elm Signs")
    books.define(
        f'[accounts.main]\nnames = ["{IBAN}"]\nopening = {{ day = 2025-03-02, ours = 940, theirs = 1000 }}'
    )
    cleared = [old._replace(day=RENT.day), RENT, SALE]
    books.deliver(table([paid(1, 5, "INV-0999"), old, RENT, SALE]), mt940(cleared))
    statement = books.do("statement")
    assert [statement[name] for name in ("bank", "books", "unexplained")] == ["390", "390", "-60"]
    assert books.kinds == ["unexplained"]

    books.deliver(ours_opening=table([old]))
    assert (books.verdict, books.kinds, books.do("statement")["unexplained"]) == ("agrees", [], "0")

    books.define(
        f'[accounts.main]\nnames = ["{IBAN}"]\nopening = {{ day = 2025-03-02, ours = 940, theirs = 990 }}'
    )
    books.settle()
    assert (books.verdict, books.kinds) == ("differs", ["wrong_opening"])


def test_each_account_is_a_partition_and_only_the_one_with_news_is_compared(books):
    other = "NL00EXMP0000003400"
    ours = (
        f"Date,Amount,Reference,Account\n2025-03-03,800,RENT-0301,{IBAN}\n2025-03-03,-250,INV-1001,{other}\n"
    )
    books.deliver(ours, mt940([RENT]) + mt940([SALE], account=other))
    assert books.column("SELECT verdict FROM partitions") == ["agrees", "agrees"]
    assert books.column("SELECT mirrored FROM ledgers_accounts") == [True, True]
    books.drop("ledgers/Bank/Theirs/next.sta", mt940([FEE], opening=1250, number=2, account=other))
    assert [key for work in books.settle() for key in work.keys] == [f"bank-{other}-EUR"]
    assert "is not one account" in books.refusal("open")


def test_a_changed_rule_matches_everything_again(books):
    books.define("tolerance = 1")
    books.deliver(table([RENT, SALE]), mt940([RENT, SALE._replace(amount=Decimal("249.5"))]))
    assert books.open_amounts == []
    books.define("tolerance = 0.1")
    books.settle()
    assert books.open_amounts == [250, Decimal("249.5")]


def test_a_faulty_definition_is_a_case_and_a_misplaced_file_is_refused(books):
    books.drop("ledgers/bank/a.csv", table([RENT]))
    books.settle()
    assert "Drop it in inbox/ledgers/bank/ours/" in books.cases()[0]["summary"]
    books.define("grace_days = 5\ngrace = 2")
    books.drop("ledgers/bank/ours/b.csv", table([RENT]))
    with pytest.raises(ReconError):
        books.settle()
    assert any("bank.toml, line 2" in case["summary"] for case in books.cases())
    assert (books.home / "inbox/ledgers/bank/ours/b.csv").exists()


def test_one_case_stands_for_the_items_past_the_limit(books, travel):
    travel("2025-04-01 12:00")
    books.configure("[ledgers]\nmax_cases = 2")
    books.deliver(table([RENT, *LATER]), mt940([RENT, paid(14, 0)]))
    assert books.kinds == ["more_items", "only_in_ours", "only_in_ours"]
    books.deliver(theirs=mt940([LATER[0]._replace(day=LATER[3].day)], opening=200, number=2))
    assert [case["cash"] for case in books.cases() if case["kind"] == "more_items"] == [114]


def test_tables_by_key_are_compared_as_of_one_date(books):
    def drop(side, day, *rows):
        books.drop(f"ledgers/bank/{side}/held-{day}.csv", "\n".join(["ISIN,Quantity", *rows, ""]))
        books.settle()

    books.define('key = "ISIN"')
    drop("ours", "2025-03-03", "A1,5", "B2,7")
    drop("theirs", "20250303", "A1,5", "B2,8")
    (case,) = books.cases()
    assert (books.verdict, case["summary"]) == ("differs", "Quantity is 7 in ours and 8 in theirs.")
    drop("ours", "2025-03-04", "A1,5", "B2,8")
    assert (books.verdict, books.cases()) == ("waiting", [case])
    drop("theirs", "20250304", "A1,5")
    assert [(one["id"], one["kind"]) for one in books.cases()] == [(case["id"], "only_in_ours")]
    drop("ours", "2025-03-05", "A1,5.0")
    drop("theirs", "20250305", "A1,5")
    assert (books.verdict, books.cases(), books.sql("FROM ledgers_differences")) == ("agrees", [], [])
