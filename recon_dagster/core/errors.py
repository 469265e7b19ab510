"""Errors that a user can correct. Anything else is a bug, and keeps its traceback."""


class ReconError(Exception):
    """A message fit to show as it is: what is wrong, and what to do about it."""


class InputError(ReconError):
    """A file cannot be read whole. Names the file, the place and the cure."""

    def __init__(self, file: str, problem: str, *, place: str = "", cure: str = "") -> None:
        super().__init__(f"{file}{f', {place}' if place else ''}: {problem}. {cure}".strip())
        self.file = file
        self.problem = problem
        self.place = place
        self.cure = cure


def quoted(text: object, limit: int = 60) -> str:
    """A user's value inside a message: on one line, cut short, with control characters spelt out."""
    shown = str(text)
    return repr(shown if len(shown) <= limit else shown[: limit - 1] + "…")
