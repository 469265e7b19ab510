"""Long SQL, which a package keeps in the files of its `sql` folder."""

from importlib.resources import files


def script(package: str | None, name: str, **parts: object) -> str:
    """`parts` are SQL for the file's `{placeholders}`. They never hold users' text, which is bound."""
    text = (files(package or "") / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    return text.format(**parts) if parts else text
