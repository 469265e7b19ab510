"""Text that nothing accounts for, and what people do about it."""

import pytest

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.support import recon, recon_json
from recon_dagster_tests.trades.reading import HEAD, LEGS, read, reviewed, values

TWO_SWAPS = "10y swap, Murex 41200011, PV £1,000\n20y swap, Murex 41200012, PV -£2,000\n"
BOOKED = "trade_id,counterparty,currency,pv,valuedate,breakclause{}\n" + "".join(
    f"{trade},Acme Water Ltd,GBP,{pv},27/11/2025,N{{}}\n"
    for trade, pv in ((41200011, 1000), (41200012, -2000))
)


def unread(text):
    return [passage.text for doubt in read(text).doubts for passage in doubt.passages]


@pytest.mark.parametrize(
    "sentence",
    [
        *("Apologies, I have them back to front.", "Drop the last three digits.", "The APD never traded."),
        *("Our contract is with the holdco.", "Mtb 7y", "It is callable from 2028.", "Please swap these."),
        *("Either party may cancel in 2030.", "Please price the coupon leg.", "Please price 41200011."),
        *(
            "Please price all three legs.",
            "All PVs in EUR.",
            "As of 28/11/2025.",
            "Beta Ports plc are in too.",
        ),
    ],
)
def test_a_sentence_that_changes_no_value_is_quoted(sentence):
    text = f"Hi Jo,\n\n{HEAD}{LEGS}\nThanks for your help. {sentence}\n\nRegards\nSam"
    assert unread(text) == [sentence]
    assert values(read(text), "pv") == [1000, -2000]


@pytest.mark.parametrize(
    "sentence",
    [
        *("The 10y swap has a break clause.", "The 20y has a break clause.", "One has a break clause."),
        *("The APD has a break clause.", "Only the first has no break clause.", "No break until 2030."),
        *("No breaks, 5y mutual.", "Swap 2 is in thousands.", "No break clause as they pulled out."),
        *("The loan has a break clause.", "All have a break except the 20y.", "Total PV EUR -1,000."),
    ],
)
def test_a_sentence_that_says_more_than_was_read_from_it_is_quoted(sentence):
    assert unread(f"{HEAD}{TWO_SWAPS}\n{sentence}") == [sentence]


def test_a_reply_whose_scale_or_total_is_not_applied_is_quoted():
    for sentence in ("Figures in thousands.", "Total PV £5,000.", "41200011 should be -£2,500, not -£2,000."):
        assert unread(f"{sentence}\n\nFrom: a@bank.example\n\n{HEAD}{LEGS}") == [sentence]


def test_a_column_is_quoted_once_for_each_wording_and_not_while_it_is_blank():
    rows = "".join(f"| 4120001{n} | 10 | {n},000 | {note} | |\n" for n, note in enumerate(("", "void"), 1))
    assert unread(f"{HEAD}| Murex | PV (£) | Haircut | Note | Spare |\n{rows}") == [
        "Haircut: 1,000",
        "Note: void",
    ]


@pytest.mark.parametrize(
    "side",
    [
        *("in the client's favour", "(client pays)", "against us", "against the bank", "in your favour"),
        *("to the client", "owed to them", "payable", "we pay", "OTM", "loss", "credit", "for the client"),
    ],
)
def test_words_that_may_turn_a_sign_are_quoted(side):
    assert unread(f"{HEAD}Murex 41200011 PV £1,000 {side}")


@pytest.mark.parametrize("unit", ["bps", "pence", "%", "lakhs"])
def test_a_unit_that_is_not_applied_is_quoted(unit):
    assert unread(f"{HEAD}| Murex | Ccy | PV ({unit}) |\n| 41200011 | GBP | 15 |") == [f"PV ({unit}): 15"]


def test_a_remark_after_a_labelled_name_is_quoted():
    line = "| 41200011 | 10 | Acme Water Ltd (for now) |"
    assert unread(f"OB 27/11/2025\n| Murex | PV (£) | Client |\n{line}") == [
        "Client: Acme Water Ltd (for now)"
    ]


@pytest.mark.parametrize("name", ["Homes for Wessex Ltd", "Trade Winds Ltd", "Verify Acme Ltd"])
def test_the_start_of_a_name_is_not_lost_or_gained_in_silence(name):
    assert unread(f"{name} has dealt.\nOB 27/11/2025\n{LEGS}")


@pytest.mark.parametrize(
    ("text", "is_asked"),
    [
        ("Lunch on Friday?", False),
        ("Scrap the second swap.", True),
        ("Subject: RE: Acme\n\nOther way round.", True),
        ("41200011 1.2m", True),
        ("Acme is now £1.2m.", True),
    ],
)
def test_mail_without_trades_is_asked_about_if_it_may_bear_on_any(text, is_asked):
    assert (read(text).trades, bool(unread(text))) == ([], is_asked)


def mail(sender, *remarks, pv=1000):
    return f"From: {sender}\n\n{HEAD}Murex 41200011 PV £{pv}\n\n" + "\n\n".join(remarks)


@pytest.mark.parametrize(
    ("signer", "is_asked"),
    [
        ("Hold Fire", True),
        ("Scrap That", True),
        ("Zbigniew Nowak", False),
        ("Zbigniew Nowak (he/him)", False),
    ],
)
def test_capitals_alone_make_no_signer(signer, is_asked):
    assert unread(mail("Z Nowak <zn@bank.example>", f"Thanks,\n{signer}")) == [signer] * is_asked


def test_a_line_that_is_marked_harmless_passes_for_that_sender_until_it_is_forgotten(trades):
    trades.workflows = WORKFLOWS  # as the command has them
    motto = "Proud sponsors of the regatta."
    trades.drop("trades/a.eml", mail("Jo <jo@bank.example>", motto))
    trades.settle()
    trades.decide(trades.cases()[0]["id"], "mark_harmless", reason="")
    trades.drop("trades/b.eml", mail("JO@bank.example", motto, pv=2000))
    trades.drop("trades/c.eml", mail("jo@bank.example", motto, "Halve it."))
    trades.drop("trades/d.eml", mail("al@bank.example", motto))
    trades.settle()
    assert [(case["subject"], case["summary"]) for case in trades.cases()] == [
        ("c.eml", "Not read: 'Halve it.'."),
        ("d.eml", f"Not read: '{motto}'."),
    ]
    (trades.home / "e.eml").write_text(mail("jo@bank.example", motto), "utf-8")
    assert recon(trades.home, "check", "trades", trades.home / "e.eml").returncode == 0
    (answer,) = recon_json(trades.home, "answers")
    recon(trades.home, "answers", "forget", answer["id"])
    trades.settle()
    assert len(trades.cases()) == 4


def test_check_lists_unread_text_as_a_question_and_a_finding(tmp_path):
    (tmp_path / "a.txt").write_text(f"{HEAD}{LEGS}\nHalve them.", "utf-8")
    document = recon_json(tmp_path, "check", "trades", tmp_path / "a.txt")
    assert [(q["kind"], q["text"]) for q in document["questions"]] == [
        (finding["kind"], finding["summary"]) for finding in document["findings"]
    ]
    assert "Halve them." in document["questions"][0]["text"]


def standing(office):
    (row,) = office.sql("SELECT verdict, compared, matched FROM partitions")
    return tuple(row.values())


def test_nothing_agrees_without_booked_trades_or_beside_unread_text(trades):
    trades.drop("trades/a.txt", f"{HEAD}{LEGS}\nHalve them.")
    trades.settle()
    (case,) = trades.cases()
    trades.decide(case["id"])
    trades.settle()
    assert standing(trades) == ("extracted", 0, 0)
    (trades.home / "reference" / "booked_trades.csv").write_text(BOOKED.format("", "", ""), "utf-8")
    trades.settle()
    assert standing(trades) == ("agrees", 2, 2)
    trades.decide(case["id"], "reopen")
    trades.settle()
    assert standing(trades) == ("needs_reading", 2, 0)


def test_an_unknown_column_or_status_of_the_booked_trades_is_a_question(trades):
    booked = BOOKED.format(",Book,Status,Sign", ",A,Live,+", ",A,CXL,-")
    (trades.home / "reference" / "booked_trades.csv").write_text(booked, "utf-8")
    trades.drop("trades/a.txt", HEAD + LEGS)
    trades.settle()
    asked = {case["kind"]: case["id"] for case in trades.cases()}
    assert (set(asked), standing(trades)) == ({"unused_columns", "unknown_status"}, ("needs_reading", 2, 0))
    trades.decide(asked["unknown_status"], "answer", value="cancelled")
    (trades.home / "reference" / "trades").mkdir(exist_ok=True)
    (trades.home / "reference" / "trades" / "booked_trades.toml").write_text('ignore_columns = ["Sign"]')
    trades.settle()
    assert [(case["kind"], case["subject"]) for case in trades.cases()] == [
        ("unknown_trade", "41200012 in a.txt")
    ]


def test_a_decision_stands_when_later_rules_no_longer_raise_its_case(trades):
    trades.drop("trades/a.txt", f"{HEAD}{LEGS}Murex 41200013")
    trades.settle()
    (case,) = trades.cases()
    trades.decide(case["id"], "drop_trade")
    trades.settle()
    trades.execute(
        "UPDATE trade_emails SET text = text || ' PV £5'; UPDATE partitions SET version = version + 1"
    )
    trades.settle()
    assert trades.column("SELECT trade_id FROM trade_items ORDER BY 1") == [41200011, 41200012]
    assert [(c["id"], c["state"]) for c in trades.cases(include_settled=True)] == [(case["id"], "decided")]


@pytest.mark.parametrize(
    ("subject", "is_read"),
    [("Swap PVs", True), ("RE: Swap MTMs", True), ("Please swap PVs", False), ("Swap PVs over", False)],
)
def test_swap_is_a_noun_at_the_start_of_a_subject(subject, is_read):
    assert (not reviewed(f"Subject: {subject}\n\n{HEAD}{LEGS}").open_doubts) == is_read
