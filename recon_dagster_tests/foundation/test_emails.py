import pytest

from recon_dagster.core.errors import InputError
from recon_dagster.intake.emails import body_text, html_lines, read_message
from recon_dagster.intake.files import InputFile


def text_of(tmp_path, raw):
    (tmp_path / "a.eml").write_bytes(raw)
    file = InputFile.at(tmp_path / "a.eml")
    return body_text(file, read_message(file)).strip()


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


def test_html_keeps_its_rows_and_cells():
    row = "<tr>\n<td><p>{}</p></td>\n<td>\n<p>{}</p></td><td><p>{}</p></td></tr>"
    table = f"<table>{row.format('a', '', 1)}{row.format('', 'b', 2)}</table>"
    assert html_lines(f"<p>Hi,<br>all</p>{table}<ul><li>end</ul>") == "Hi,\nall\na\t\t1\n\tb\t2\n- end"
