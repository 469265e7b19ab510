import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile, decode

WORDS = ["€", "12,50", "Société", ";", "\r\n", "Müller", "£", "–", "”", "\xa0", "…", "charset=cp1252"]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
@given(text=st.lists(st.sampled_from(WORDS), min_size=1).map("".join))
@example(text="€5")
@example(text="Société charset=cp1252")
@example(text="a,1\n" * 200_000 + "Société,€5\n")
def test_text_reads_as_it_was_saved(mark, encoding, text):
    assert decode((mark + text).encode(encoding), "a.csv") == text


@pytest.mark.parametrize("raw", [b"M\x81ller", b"a\0b\0"])
def test_other_bytes_are_refused_unless_the_reader_takes_any(tmp_path, raw):
    (tmp_path / "a.edi").write_bytes(raw)
    file = InputFile.at(tmp_path / "a.edi")
    with pytest.raises(InputError, match="not a text file"):
        file.read_text()
    assert file.read_text(any_bytes=True).encode("latin-1") == raw
