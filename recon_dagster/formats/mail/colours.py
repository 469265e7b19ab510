"""Figures in red. A spreadsheet may show a negative number by its colour alone."""

import re
from typing import Any

RED_MARK = "\ufdd0"  # a noncharacter, which follows red digits until the text has its final offsets
_COLOUR = re.compile(r"(?<![\w-])color\s*:([^;!]*)", re.I)
_REDS = frozenset(("red", "darkred", "indianred", "orangered", "crimson", "firebrick", "maroon", "tomato"))


def mark_red(root: Any) -> None:
    """Follows `color` attributes, inline styles, and style sheets by tag and class, as Excel writes them."""
    sheet = _style_sheet("".join(style.text or "" for style in root.iter("style")))
    red = set()
    for element in root.iter():
        classes = [f"{tag}.{name}" for tag in ("", element.tag) for name in element.get("class", "").split()]
        colours = [
            element.get("color"),
            *map(sheet.get, (element.tag, *classes)),
            *_COLOUR.findall(element.get("style", "")),
        ]
        colour = next(filter(None, reversed(colours)), None)
        in_red = element.getparent() in red
        if is_red(colour) if colour else in_red:
            red.add(element)
            element.text = _marked(element.text)
        if in_red:
            element.tail = _marked(element.tail)


def without_marks(text: str) -> tuple[str, list[int]]:
    """The text, and the offset of the last digit of each red run."""
    ends = [match.start() - earlier - 1 for earlier, match in enumerate(re.finditer(RED_MARK, text))]
    return text.replace(RED_MARK, ""), ends


def _marked(text: str | None) -> str:
    # Only what XML allows can be put back into the tree.
    return re.sub(
        r"\d+", rf"\g<0>{RED_MARK}", re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text or "")
    )


def _style_sheet(css: str) -> dict[str, str]:
    rules = (rule.rpartition("{") for rule in css.split("}"))
    return {
        selector: colour
        for selectors, _, declarations in rules
        for colour in _COLOUR.findall(declarations)[-1:]
        for part in selectors.split(",")
        for selector in re.findall(r"[\w.][\w.-]*", part)[-1:]
    }


def is_red(colour: str) -> bool:
    colour = colour.strip().lower()
    if match := re.fullmatch(r"#?([\da-f]{6}|[\da-f]{3})", colour):
        red, green, blue = bytes.fromhex(match[1] if len(match[1]) == 6 else re.sub("(.)", r"\1\1", match[1]))
    elif match := re.match(r"rgba?\( *(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})", colour):
        red, green, blue = map(int, match.groups())
    else:
        return colour in _REDS
    return red >= 128 and max(green, blue) <= red / 2
