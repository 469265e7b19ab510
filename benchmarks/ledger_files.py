"""A seeded ledger and bank statement whose right matches are known. All names are made up."""

import csv
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from recon_dagster.core.text import folded
from recon_dagster.matching import Detail, Item, Match
from recon_dagster.matching.clues.names import stated_name

_SOUNDS = ("al", "bran", "cor", "dü", "el", "fen", "gar", "hol", "is", "jor", "kel", "lé", "mar", "nor", "os")
_ENDINGS = ("by", "dale", "ford", "holm", "ix", "ley", "mont", "ora", "stad", "ton", "vik", "wick")
_TRADES = ("Trading", "Logistics", "Foods", "Engineering", "& Partners", "Print", "International Freight", "")
_FORMS = ("Ltd", "Limited", "GmbH", "S.A.", "B.V.", "Inc.", "LLC", "")
_CHANNELS = ("SEPA CT", "BACS", "FASTER PAYMENT", "ACH CCD", "ONLINE TRANSFER", "ECHTZEIT", "")
_ROUND_CENTS = (4_999, 10_000, 25_000, 50_000, 120_000, 150_000)
_DAYS = [day for n in range(600) if (day := date(2025, 1, 6) + timedelta(n)).weekday() < 5]
# How often each story is told, in a hundred.
_STORIES = {
    "referenced": 50, "named": 14, "bare": 2, "cheque": 3, "recurring": 3, "strangers": 3,
    "equal_invoices": 3, "other_invoice": 1, "run": 1.5, "batch": 0.5, "together": 4, "parts": 3,
    "fee": 2, "fee_entry": 1, "reversal": 2, "one_sided": 7,
}  # fmt: skip


@dataclass
class Ledgers:
    ours: list[Item] = field(default_factory=list)
    theirs: list[Item] = field(default_factory=list)
    """An id is `STORY.KIND.NUMBER`. Items of one story belong together, and story 0 has no partners."""
    doubtful: set[int] = field(default_factory=set)
    """Stories that are a person's to decide: the amounts differ, or a bank line has no reference and
    names either nobody or, letter for letter, another payee."""


@dataclass(frozen=True)
class Score:
    matches: int
    wrong: int
    partnered: int
    found: int
    doubtful: int

    @property
    def precision(self) -> float:
        return 100 - 100 * self.wrong / self.matches

    @property
    def recall(self) -> float:
        return 100 * self.found / self.partnered


def generate(seed: int, entries: int, *, one_amount: float = 0) -> Ledgers:
    """About `entries` a side. `one_amount` is the share of the amounts that are all 49.99."""
    writer = _Writer(random.Random(seed), entries, one_amount)
    while len(writer.ledgers.ours) < entries:
        (writer.kind,) = writer.random.choices(list(_STORIES), list(_STORIES.values()))
        writer.story += 1
        getattr(writer, writer.kind)()
    writer.random.shuffle(writer.ledgers.ours)
    writer.random.shuffle(writer.ledgers.theirs)
    return writer.ledgers


def score(ledgers: Ledgers, matches: Iterable[Match]) -> Score:
    """A match is right only if it holds all the items of one story, and no other."""
    sizes = Counter(_story(item.id) for side in (ledgers.ours, ledgers.theirs) for item in side)
    del sizes[0]
    count = wrong = found = 0
    for match in matches:
        stories = [_story(id_) for id_ in (*match.ours, *match.theirs)]
        is_right = len(set(stories)) == 1 and sizes.get(stories[0]) == len(stories)
        count, wrong, found = count + 1, wrong + (not is_right), found + is_right * len(stories)
    return Score(count, wrong, sizes.total(), found, sum(sizes[story] for story in ledgers.doubtful))


def _story(id_: str) -> int:
    return int(id_.partition(".")[0])


def write_csv(items: Iterable[Item], path: Path) -> None:
    """Rows keep their order, so the first is `items[0]`. A table has no place for a batch's details."""
    with path.open("w", newline="", encoding="utf-8") as stream:
        rows = csv.writer(stream)
        rows.writerow(("Date", "Amount", "Currency", "Reference", "Counterparty", "Description", "Batch"))
        rows.writerows(
            (
                i.date,
                i.amount,
                i.currency,
                " ".join(i.references),
                i.counterparty,
                i.text,
                i.fields.get("batch"),
            )
            for i in items
        )


class _Writer:
    def __init__(self, generator: random.Random, entries: int, one_amount: float) -> None:
        self.random, self.one_amount = generator, one_amount
        self.ledgers = Ledgers()
        self.kind, self.story, self.items = "", 0, 0
        self.invoice = generator.choice((20, 900, 40_000))
        self.days = 20 if entries < 2_000 else 60 if entries < 50_000 else 250
        self.payees = [self._name() for _ in range(max(30, entries // 15))]
        self.known = set(map(stated_name, self.payees))

    def _name(self) -> str:
        pick = self.random.choice
        word = "".join(self.random.choices(_SOUNDS, k=pick((2, 3, 3)))) + pick(_ENDINGS)
        return " ".join(filter(None, (word.title(), pick(_TRADES), pick(_FORMS))))

    def _cents(self) -> int:
        if self.random.random() < self.one_amount:
            return 4_999
        if self.random.random() < 0.08:
            return self.random.choice(_ROUND_CENTS)
        return 500 + int(self.random.lognormvariate(11, 1.3))

    def _start(self) -> tuple[int, int, str]:
        """A day, a signed amount in cents, and a payee."""
        pick = self.random.choice
        return self.random.randrange(self.days), pick((1, -1)) * self._cents(), pick(self.payees)

    def _reference(self) -> str:
        self.invoice += self.random.randint(1, 3)
        return f"INV-{self.invoice:06}" if self.invoice % 4 else f"SI/2025/{self.invoice:05}"

    def _quoted(self, reference: str) -> str:
        number = reference.replace("/", "-").rpartition("-")[2]
        squeezed = reference.replace("-", "").replace("/", "")
        spellings = (reference, reference.lower(), squeezed, number, number.lstrip("0"), f"inv{int(number)}")
        return self.random.choice(spellings if reference.startswith("INV") else spellings[:5])

    def _printed(self, name: str) -> str:
        plain = folded(name.replace("ü", self.random.choice(("ue", "u")))).upper()
        return self.random.choice((plain[:18].strip(), plain[:18].strip(), plain, plain.split()[0], name))

    def _add(self, side: list[Item], day: int, cents: int, has_partner: bool, **values: object) -> None:
        self.items += 1
        id_ = f"{self.story * has_partner}.{self.kind}.{self.items}"
        side.append(Item(id_, _DAYS[day], Decimal(cents).scaleb(-2), "EUR", **values))

    def book(self, day, cents, name="", reference="", *, has_partner=True, text="", **values) -> None:
        text = text or self.random.choice(("Payment", "Goods", "Services", "Invoice settled", ""))
        values |= {"references": (reference,) if reference else (), "counterparty": name, "text": text}
        self._add(self.ledgers.ours, day, cents, has_partner, **values)

    def bank(self, day, cents, name="", *references, has_partner=True, note="", lag=None, **values) -> None:
        day += self.random.choice((0, 0, 1, 1, 1, 2, 2, 3, 4, 5)) if lag is None else lag
        trace = f"TRN {self.random.randrange(10**9, 10**10)}"
        noise = self.random.choice(
            ("", "", f"{_DAYS[day]:%d.%m.%Y}", trace, f"EUR {abs(cents) / 100:.2f}", "2025")
        )
        said = [self._printed(name) if name else "", " ".join(map(self._quoted, references))]
        if (
            name
            and not references
            and (read := stated_name(said[0])) in self.known
            and read != stated_name(name)
        ):
            self.ledgers.doubtful.add(self.story)
        if name and self.random.random() < 0.3:
            values["counterparty"] = said.pop(0)
        self.random.shuffle(said)
        text = " ".join(filter(None, (note, self.random.choice(_CHANNELS), *said, noise)))
        self._add(self.ledgers.theirs, day, cents, has_partner, text=text, **values)

    def referenced(self) -> None:
        (day, cents, name), reference = self._start(), self._reference()
        self.book(day, cents, name, reference)
        self.bank(day, cents, name if self.random.random() < 0.8 else "", reference)

    def named(self) -> None:
        day, cents, name = self._start()
        self.book(day, cents, name, self.random.choice(("", self._reference())))
        self.bank(day, cents, name)

    def bare(self) -> None:
        day, cents, name = self._start()
        self.book(day, cents, name)
        self.ledgers.doubtful.add(self.story)
        self.bank(day, cents, note="COUNTER CREDIT" if cents > 0 else "DEBIT")

    def cheque(self) -> None:
        day, cents, name = self._start()
        self.book(day, -abs(cents), name, f"CHQ {self.story:06}")
        self.bank(day, -abs(cents), note=f"CHEQUE {self.story}", lag=self.random.randint(2, 25))

    def recurring(self) -> None:
        day, cents = self.random.randrange(self.days), -self.random.choice(_ROUND_CENTS)
        step = self.random.choice((5, 21))
        for name in self.random.sample(self.payees, 2):
            for turn in range(2):
                self.story += 1
                self.book(day + turn * step, cents, name)
                self.bank(day + turn * step, cents, name)

    def strangers(self) -> None:
        day, cents, name = self._start()
        self.book(day, cents, name, self._reference(), has_partner=False)
        other = self.random.choice((self._name(), self.random.choice(self.payees), ""))
        self.bank(day, cents, "" if other == name else other, has_partner=False)

    def equal_invoices(self) -> None:
        (day, cents, name), reference = self._start(), self._reference()
        self.book(day, cents, name, reference)
        self.book(day + self.random.randint(0, 2), cents, name, self._reference(), has_partner=False)
        self.bank(day, cents, name, reference)

    def other_invoice(self) -> None:
        day, cents, name = self._start()
        self.book(day, cents, name, self._reference(), has_partner=False)
        self.bank(day, cents, name, self._reference(), has_partner=False)

    def run(self) -> None:
        day, amounts = self._start()[0], [-self._cents() for _ in range(self.random.randint(3, 12))]
        run = {"batch": f"PR{self.story:05}"}
        for cents in amounts:
            self.book(day, cents, self.random.choice(self.payees), self._reference(), fields=run)
        self.bank(day, sum(amounts), note=self.random.choice(("BULK PAYMENT", f"PAYMENT RUN {run['batch']}")))

    def batch(self) -> None:
        day, details = self._start()[0], []
        for _ in range(self.random.randint(2, 6)):
            cents, name, reference = self._cents(), self.random.choice(self.payees), self._reference()
            self.book(day, cents, name, reference)
            details.append(Detail(Decimal(cents).scaleb(-2), (self._quoted(reference),), self._printed(name)))
        self.bank(day, int(sum(d.amount for d in details) * 100), note="SAMMLER", details=tuple(details))

    def together(self) -> None:
        day, _, name = self._start()
        invoices = {self._reference(): self._cents() for _ in range(self.random.randint(2, 4))}
        for reference, cents in invoices.items():
            self.book(max(0, day - self.random.randint(0, 8)), cents, name, reference)
        self.bank(day, sum(invoices.values()), name, *list(invoices)[: self.random.choice((0, 1, 4, 4))])

    def parts(self) -> None:
        (day, cents, name), reference = self._start(), self._reference()
        first = self.random.choice((cents // 2, int(cents * self.random.uniform(0.2, 0.8))))
        self.book(day, cents, name, reference)
        self.bank(day, first, name, reference)
        self.bank(day + self.random.randint(0, 10), cents - first, name, reference, note="PART")

    def fee(self) -> None:
        (day, cents, name), reference = self._start(), self._reference()
        fee = min(1_500, abs(cents) // 50)
        self.book(day, abs(cents), name, reference)
        if self.kind == "fee_entry":
            self.book(day, -fee, "", reference, text="Bank charge")
        else:
            self.ledgers.doubtful.add(self.story)
        self.bank(day, abs(cents) - fee, name, reference)

    fee_entry = fee

    def reversal(self) -> None:
        (day, cents, name), reference = self._start(), self._reference()
        later = day + self.random.randint(0, 4)
        if self.random.random() < 0.5:
            self.book(day, cents, name, reference)
            self.book(later, -cents, name, reference, text="Reversal")
        else:
            self.bank(day, cents, name, reference, lag=0)
            self.bank(later, -cents, name, reference, lag=0, note="RETURNED")

    def one_sided(self) -> None:
        day, cents, name = self._start()
        if self.random.random() < 0.5:
            self.book(day, cents, name, self._reference(), has_partner=False)
        elif self.random.random() < 0.7:
            self.bank(day, cents, name, has_partner=False)
        else:
            self.bank(day, -self.random.randint(100, 4_000), note="ACCOUNT CHARGES", has_partner=False)
