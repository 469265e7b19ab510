"""One change that a careful person would care about never agrees. A harmless one changes nothing."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from recon_dagster.trades.models import Booked, Booking, Key, extraction_result
from recon_dagster_tests.trades.reading import reviewed

CLIENT = "Tern Harbour Gas plc"
IDS = (62000101, 62000102, 62000103)
PVS = (Decimal("815000.50"), Decimal(-27400), Decimal(1930000))


@dataclass(frozen=True)
class Mail:
    layout: str
    legs: tuple = tuple(zip(IDS, PVS, strict=True))
    client: str = CLIENT
    day: str = "04/12/2025"
    currency: str = "GBP"
    negative: str = "-{:,}"
    request: str = "Please price the three trades below for {}, OB {}."
    greeting: str = ""
    closing: str = ""
    column: tuple = ()
    added: tuple = ("", "")  # where, and what
    quoting: str = ""

    def text(self):
        place, added = self.added
        rows = [(str(i), self.negative.format(-pv) if pv < 0 else f"{pv:,}") for i, pv in self.legs]
        if self.layout == "list" and not self.column:
            lines = [f"Murex {i}: PV {self.currency} {pv}" for i, pv in rows]
        else:
            heading, cell = self.column or (None, None)
            table = [("Murex ID", f"PV ({self.currency})", heading), *((*row, cell) for row in rows)]
            lines = [("\t" if self.layout == "tabs" else " | ").join(filter(None, row)) for row in table]
        request = f"{self.request.format(self.client, self.day)} {added * (place == 'request')}"
        parts = (self.greeting, request, "\n".join(lines), added * (place == "below"), self.closing)
        text = "\n\n".join(filter(None, (*parts, added * (place == "postscript"))))
        if top := added * (place == "reply") or self.quoting:
            text = f"{top}\n\nOn 3 Dec 2025, Jo wrote:\n> " + text.replace("\n", "\n> ")
        return f"Subject: {added}\n\n{text}" if place == "subject" else text


def against_bookings(mail):
    shared = {Key.COUNTERPARTY: CLIENT, Key.DISPLAY_CCY: "GBP", Key.VALUEDATE: date(2025, 12, 4)}
    bookings = {
        i: [Booking(i, 2, shared | {Key.PV: pv, Key.BREAKCLAUSE: "N"})]
        for i, pv in zip(IDS, PVS, strict=True)
    }
    return reviewed(mail.text(), booked=Booked(bookings, {}))


def one_of(**choices):
    return st.builds(dict, **{name: st.sampled_from(values) for name, values in choices.items()})


HARMLESS = st.builds(
    lambda choices, legs: Mail(**choices, legs=tuple(legs)),
    one_of(
        layout=("list", "pipes", "tabs"),
        client=(CLIENT,),
        day=("04/12/2025", "4 December 2025", "04-Dec-25", "2025-12-04"),
        currency=("GBP", "£"),
        negative=("-{:,}", "({:,})", "−{}"),
        request=(
            "Please price the three trades below for {}, OB {}.",
            "Could you run CVA on these 3 swaps with {} as of {}?",
            "Client: {}\nValue date: {}\nThree trades to check by 3pm please.",
        ),
        greeting=("", "Hi team,", "Good morning Priya,\n\nHope you are well."),
        closing=(
            *("", "Thanks", "Tom", "Let me know if you have any questions.\n\nCheers\nSent from my iPhone"),
            "Kind regards,\nJo Example\nRates Sales | Example Bank plc\nT: +44 20 7946 0000\n\n"
            "Example Bank plc is authorised by the Prudential Regulation Authority.",
        ),
        column=((), (), ("Notional", "25,000,000"), ("Maturity", "04/12/2040"), ("Status", "Live")),
        quoting=("", "FYI", "Can you pick this up please?"),
    ),
    st.permutations(Mail("").legs),
)
SENTENCES = (
    *("The last two are back to front.", "Halve them.", "The third never happened.", "Please swap the PVs."),
    *("Their holding company signs instead.", "All from the client's side.", "Please price the first."),
    *("Figures are in thousands.", "All PVs in EUR.", "Use yesterday's close.", "Please value today."),
    *("mtb 7y", "They can walk away in 2031.", "Les signes sont inversés.", "Add 5,000 to each.", "+10%"),
    *("62000104 too", "62000102 is 62000103", "Not these.", "❌", "For Tern Harbour Finance plc.", "DRAFT"),
)
COLUMNS = (("Adjustment", "-5,000"), ("Status", "Pulled"), ("Notes", "x1000"), ("Share", "50%"), ("?", "EUR"))
PLACES = ("request", "below", "postscript", "reply", "subject")


@st.composite
def tampered(draw):
    mail = draw(HARMLESS)
    (first, pv), (second, other), *rest = mail.legs
    with_legs = (
        ((first, pv + Decimal("0.02")), (second, other), *rest),
        ((first, -pv), (second, other), *rest),
        ((first + 10, pv), (second, other), *rest),
        ((first, other), (second, pv), *rest),
        ((second, other), *rest),
        (*mail.legs, (first, other)),
    )
    changes = (
        one_of(legs=with_legs),
        one_of(column=COLUMNS),
        st.sampled_from([{"client": "Tern Harbour Gas Ltd"}, {"day": "05/12/2025"}, {"currency": "EUR"}]),
        *[one_of(added=[(place, sentence) for place in PLACES for sentence in SENTENCES])] * 3,
    )
    return replace(mail, **draw(draw(st.sampled_from(changes))))


@settings(max_examples=200)
@given(tampered())
def test_a_change_that_matters_never_agrees(mail):
    assert against_bookings(mail).verdict != "agrees", mail.text()


@given(HARMLESS)
def test_a_harmless_change_gives_the_same_trades_and_no_case(mail):
    result, plain = against_bookings(mail), against_bookings(Mail("list"))
    assert result.verdict == "agrees", mail.text()
    by_id = sorted(result.trades, key=lambda trade: trade.trade_id)
    assert extraction_result(by_id) == extraction_result(plain.trades)
