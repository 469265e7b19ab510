import pytest

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.reading import read_mail


def text_of(tmp_path, raw):
    (tmp_path / "a.eml").write_bytes(raw)
    return read_mail(InputFile.at(tmp_path / "a.eml")).body.strip()


@pytest.mark.parametrize(
    "raw",
    [
        "Subject: x\nContent-Type: text/plain; charset=iso-8859-1\n\nZoé, 5 €".encode("cp1252"),
        "Subject: x\n\nZoé, 5 €".encode("utf-8-sig"),
        "Subject: x\n\nZoé, 5 €".encode("utf-16"),
        b"Subject: x\nContent-Transfer-Encoding: quoted-printable\n\nZo=C3= \n=A9, 5 \xe2\x82\xac",
        b"Subject: x\nContent-Type: text/html\n\n<title>No</title>Zo&eacute;, <b>5</b> &euro;",
    ],
)
def test_the_body_however_it_was_saved(tmp_path, raw):
    assert text_of(tmp_path, raw) == "Zoé, 5 €"


def test_a_message_that_ends_early_is_refused(tmp_path):
    with pytest.raises(InputError, match="ends before its last part"):
        text_of(tmp_path, b'Content-Type: multipart/mixed; boundary="b"\n\n--b\n\nThe first half')
