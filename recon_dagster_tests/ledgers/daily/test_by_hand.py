"""What people do to an account, through the command line."""

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster_tests.ledgers.files import mt940, paid, table

RENT = paid(3, "-800", "RENT-0301", "Alder Estates")
BILLED, RECEIVED = paid(3, "500", "INV-1001", "Birch Shop"), paid(4, "482", "INV-1001", "Birch Shop")
NEXT = [paid(11, "60", "INV-2011", "Dunlin Cafe"), paid(12, "70", "INV-2012", "Elm Signs")]


@pytest.fixture
def short(books, travel):
    """One receipt is 18 short at the bank, which closes at 682."""
    travel("2025-04-01 12:00")
    books.deliver(table([RENT, BILLED]), mt940([RENT, RECEIVED]))
    return books


def events(books):
    return books.column("SELECT event FROM audit_log WHERE subject IN (SELECT partition_key FROM partitions)")


def test_a_difference_needs_a_reason_and_the_match_stays_until_an_item_changes(short):
    (suggestion,) = short.do("open")["suggestions"]["groups"]
    assert "differ by -18.00, so the match needs a reason" in short.refusal("match", *short.ids("birch"))
    made = short.do("match", "--suggestion", suggestion["id"], "--reason", "Bank charges.")
    assert "no longer open" in short.refusal("match", "--ours", made["ours"][0]["id"], "--reason", "Twice.")
    short.deliver(table([RENT, BILLED, *NEXT]), mt940(NEXT, opening=682, number=2))
    short.withdraw(1)
    assert (short.verdict, short.kinds) == ("explained", [])
    assert [(g["made_by"], g["difference"]) for g in short.do("matches", "--search", "hand")["groups"]] == [
        ("ada", "-18")
    ]

    short.deliver(ours=table([RENT, BILLED._replace(amount=510)]))
    short.withdraw(3)
    assert short.column("SELECT state FROM ledgers_hand_matches") == ["lapsed"]
    assert {510, 482} <= set(short.open_amounts)
    short.deliver(ours=table([BILLED]))
    assert short.column("SELECT state FROM ledgers_hand_matches") == ["standing"]
    assert [event for event in events(short) if "match" in event] == [
        "matched",
        "match_lapsed",
        "match_restored",
    ]


def test_an_account_agrees_only_once_the_books_have_the_differences(short):
    short.do("match", *short.ids("birch"), "--reason", "Charges.")
    short.settle()
    assert short.sql("SELECT verdict, matched FROM partitions") == [{"verdict": "explained", "matched": 2}]
    short.deliver(ours=table([paid(5, "-18", "", "Charges posted")]))
    short.do("match", *short.ids("posted"), "--reason", "The charges on INV-1001.")
    short.settle()
    assert short.sql("SELECT verdict, matched FROM partitions") == [{"verdict": "agrees", "matched": 5}]


def test_the_same_file_on_both_sides_holds_the_account_until_one_is_withdrawn(books, travel):
    travel("2025-04-01 12:00")
    books.deliver(mt940([RENT]), mt940([RENT]))
    assert (books.verdict, books.kinds) == ("held", ["same_file_on_both_sides"])
    assert "same bytes" in books.refusal("sign")
    books.withdraw(1)
    assert "same_file_on_both_sides" not in books.kinds


def test_two_systems_may_write_the_same_bytes(books):
    books.define('key = ["Id"]')
    books.deliver("Id,Value\nA,1\n", "Id,Value\nA,1\n")
    assert books.verdict == "held"
    books.answer("always_two_exports")
    assert books.verdict == "agrees"
    books.deliver("Id,Value\nA,2\n", "Id,Value\nA,2\n")
    assert books.verdict == "agrees"


def test_a_broken_match_stays_broken_until_a_person_makes_it_again(short):
    (match,) = short.do("matches")["groups"]
    short.do("unmatch", match["ours"][0]["id"], "--reason", "Another month's rent.")
    short.define("grace_days = 4\ntolerance = 0.01")
    short.deliver(table(NEXT), mt940(NEXT, opening=682, number=2))
    assert short.open_amounts == [-800, 500, -800, 482]
    assert "There is no match" in short.refusal("unmatch", match["id"])
    assert short.do("match", *short.ids("rent"))["id"] == match["id"]
    short.settle()
    assert short.open_amounts == [500, 482]


def test_a_large_difference_needs_a_second_person(short):
    short.configure('[casebook]\nsecond_person = { above = 10, currency = "EUR" }')
    items = short.ids("birch")
    case_id = short.do("match", *items, "--reason", "Charges.")["awaits_case"]
    assert "awaits a second person" in short.refusal("match", *items, "--reason", "Again.")
    short.decide(case_id, "reopen", by="bea")
    short.settle()
    assert (short.kinds, short.ids("birch")) == (["only_in_ours", "only_in_theirs"], items)

    assert short.do("match", *items, "--reason", "Charges.")["awaits_case"] == case_id
    short.settle()
    assert short.open_amounts == [500, 482]
    with pytest.raises(ReconError, match="a different person"):
        short.decide(case_id, "confirm", by="Ada")
    short.decide(case_id, "confirm", by="bea")
    short.settle()
    (made,) = short.do("matches", "--search", "birch")["groups"]
    assert (made["made_by"], made["confirmed_by"], short.kinds) == ("ada", "bea", [])


def test_a_match_that_awaits_a_second_person_goes_with_its_item(short):
    short.configure('[casebook]\nsecond_person = { above = 10, currency = "EUR" }')
    short.do("match", *short.ids("birch"), "--reason", "Charges.")
    short.deliver(theirs=mt940([BILLED._replace(day=NEXT[0].day)], opening=682, number=2))
    assert (short.open_amounts, short.sql("FROM ledgers_hand_matches")) == ([482], [])
    assert "match_to_confirm" not in short.kinds


def test_a_pattern_is_offered_and_matches_nothing_without_a_yes(books):
    ours = [paid(day, -40 - day, "", "Juniper Telecom") for day in (3, 5, 7)]
    books.deliver(
        table([RENT, *ours]), mt940([RENT, *(p._replace(name="QUILLPAY COLLECTIONS") for p in ours)])
    )
    for amount in ("-43.00", "-45.00"):
        assert books.do("rules") == []
        books.do("match", *books.ids(amount))
    books.settle()
    (offer,) = books.do("rules")
    assert [group["why"] for group in offer["would_match"]] == ["Open now", *["Matched so: by hand"] * 2]
    assert books.open_amounts == [-47, -47]
    for answer, left in (((), []), (["--decline"], [-47, -47])):
        books.do("learn", offer["id"], *answer)
        books.settle()
        assert books.open_amounts == left
    assert [own["state"] for own in books.do("rules")] == ["declined"]


def test_the_books_balance_is_entered_and_only_nothing_unexplained_is_signed(short):
    assert short.do("statement")["books"] is None
    assert "state no balance" in short.refusal("sign")
    assert "Correct them instead" in short.refusal(
        "balance", "--side=theirs", "--day=2025-03-04", "--amount=1"
    )
    assert "one reading" in short.refusal("balance", "--day=2025-03-04", "--amount=1,700")
    assert short.do("balance", "--day=2025-03-04", "--amount=1.700,00")["unexplained"] == "1000"
    short.settle()
    assert "unexplained" in short.kinds
    assert "1,000.00 more" in short.refusal("sign")
    seen = short.do("balance", "--day=2025-03-04", "--amount=700")
    assert "waiting for the next run" in short.refusal("sign")
    short.do("match", *short.ids("birch"), "--reason", "Charges.")
    short.settle()
    assert "has changed since you opened it" in short.refusal("sign", "--fingerprint", seen["fingerprint"])
    signed = short.do("sign", by="bea")
    sums = [line["amount"] for line in signed["lines"] if line["kind"] in ("balance", "section", "total")]
    assert (sums, signed["signature"]["signed_by"]) == (["682", "0", "0", "18", "700", "700", "0"], "bea")
    short.settle()
    assert "Signed by bea" in next((short.home / "reports/ledgers").iterdir()).read_text("utf-8")
    assert short.audit_fault() is None


def test_a_signature_outlasts_later_days_and_lapses_when_its_own_day_changes(short):
    def lapsed():
        return short.do("statement", "--day=2025-03-04")["signature"]["lapsed_at"] is not None

    short.do("balance", "--day=2025-03-04", "--amount=700")
    short.settle()
    short.do("sign")
    short.deliver(table(NEXT), mt940([BILLED._replace(day=NEXT[0].day), *NEXT], opening=682, number=2))
    assert (short.open_amounts, lapsed()) == ([482], False)

    short.deliver(ours=table([RECEIVED, paid(13, 5, "INV-2013")]))
    assert lapsed()
    assert "signature_lapsed" in short.kinds
    short.do("balance", "--day=2025-03-04", "--amount=1182")
    short.settle()
    short.do("sign", "--day=2025-03-04")
    short.settle()
    assert not lapsed()
    assert "signature_lapsed" not in short.kinds
    short.do("unmatch", short.do("matches", "--search", "rent")["groups"][0]["id"])
    assert lapsed()
    assert events(short).count("signature_lapsed") == 2
