import textwrap

import pytest

from recon_dagster.formats.mail.courtesy import Courtesy

DISCLAIMERS = (
    "This e-mail and any attachments are confidential and intended solely for the addressee. If you have "
    "received this message in error, please notify the sender immediately and delete it from your system. "
    "Any unauthorised use or disclosure is strictly prohibited.",
    "Ce message et toutes les pièces jointes sont confidentiels et établis à l'intention exclusive de ses "
    "destinataires. Si vous recevez ce message par erreur, merci de le détruire et d'en avertir "
    "immédiatement l'expéditeur. Toute diffusion non autorisée est interdite.",
)


def unread(text, **known):
    lines = text.splitlines()
    return [lines[at] for at in Courtesy(**known).unread(lines)]


@pytest.mark.parametrize(
    "text",
    [
        "Hi Priya, hope you're well!",
        "Dear Mr van Orme,",
        "Bonjour à toutes et à tous,",
        "Bonjour Zoé et Jean-Marc,",
        "Please let me know if you have any questions.",
        "N'hésitez pas à revenir vers moi pour toute question.",
        "Je reste à votre disposition pour tout complément d'information.",
        "Merci d'avance et bonne journée 🙂",
        "Veuillez agréer, Madame, Monsieur, l'expression de nos salutations distinguées.",
        "Thanks, Tom",
        "Kind regards,\n\nOdile Marchetti\nSenior Vendor Manager | Quillfeather Ltd\n"
        "T: +44 (0)20 7946 0000 | odile@quill.example\n"
        "12 Marlowe Street, London EC2V 7HH\nSent from my iPhone",
        "Bien cordialement\nHervé LE SAULE\nResponsable achats - Navet SAS\nTél. : 01 99 00 12 34\n"
        "3, rue des Lilas\n75002 Paris Cedex 02\nwww.navet.example",
        "Anselme Cormier\nAccounts Payable",
        *DISCLAIMERS,
        *(textwrap.fill(disclaimer, 72) for disclaimer in DISCLAIMERS),
    ],
)
def test_greetings_courtesies_signatures_and_disclaimers_are_known(text):
    assert unread(text) == []


@pytest.mark.parametrize("above", ["", "Regards,\n", "Cordialement,\nOdile Marchetti\n"])
@pytest.mark.parametrize(
    "line",
    [
        "Merci de patienter.",
        "Thanks, but these are last month's.",
        "Hi Tom, hold this one",
        "Please let me know before you go ahead.",
        "This e-mail was sent in error, please delete it.",
        "This message is confidential and its figures are provisional.",
        "If you have received the August file in error, delete it.",
        "Do Not Invoice",
        "NE PAS FACTURER",
        "Disputed",
        "Annulé",
        "Facturation Suspendue",
        "Project Cancelled",
        "Billing Freeze",
        "Rejected Timesheets",
        "10000 Disputed",
        "PS: Marc left",
        "12000 EUR",
        "51000001",
        "-10%",
        "⚠",
    ],
)
def test_anything_else_is_unread_even_in_a_signature(above, line):
    assert unread(above + line) == [line]


def test_a_bare_name_needs_a_closing_above_it_or_to_be_known():
    assert unread("Odile") == ["Odile"]
    assert unread("hi tom\nodile", names=["Odile Marchetti", "tom@quill.example"]) == []
    assert Courtesy().unread(["Thanks", None, "Odile"]) == [2]


def test_a_second_bare_name_in_a_signature_must_be_the_firms():
    assert unread("Regards\nOdile\nAwaiting Approval") == ["Awaiting Approval"]
    assert unread("Regards\nOdile\nQuill Pens\nodile@quillpens.example") == []


def test_a_workflow_adds_its_own_phrases():
    courtesy = Courtesy(phrases=["here are the (days|hours)"])
    assert courtesy.covers("Hello, here are the days. Thanks!")
    assert not courtesy.covers("Here are the days we dispute.")


def test_a_banks_small_print_and_a_bare_given_name():
    small_print = (
        "Quill Bank plc is authorised by the PRA and regulated by the FCA and the PRA. "
        "Quill Bank plc is registered in England and Wales, no. 01234567."
    )
    assert unread(f"Priya\n\n{small_print}") == []
    assert unread("Quill Bank plc is registered in England and has cancelled.") != []
