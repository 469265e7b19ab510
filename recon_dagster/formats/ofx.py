"""OFX and QFX as a tree, from SGML with unclosed tags or from XML. Knows no kind of statement."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from recon_dagster.formats.files import InputFile

MAX_DEPTH = 50
_TAG = re.compile(r"<(/?)([\w.]+)\s*(/?)>([^<]*)")


@dataclass
class Aggregate:
    tag: str
    line: int = 0
    fields: dict[str, str] = field(default_factory=dict)
    children: list["Aggregate"] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)  # fields that it holds twice; the last one is kept

    def find(self, tag: str) -> Iterator["Aggregate"]:
        for child in self.children:
            if child.tag == tag:
                yield child
            else:
                yield from child.find(tag)

    def flattened(self) -> dict[str, str]:
        """Without ORIGCURRENCY, whose amounts are already converted, or an option's underlying security."""
        found: dict[str, str] = {}
        for child in reversed(self.children):
            found |= child.flattened() if child.tag != "ORIGCURRENCY" else {}
        return found | self.fields


def parse_ofx(file: InputFile) -> Aggregate:
    text = re.sub(r"<!\[CDATA\[([^\]]*)\]\]>", lambda data: html.escape(data[1]), file.read_text())
    # In SGML only aggregates must be closed, which is all that tells one from an empty field.
    closed = {tag.upper() for tag in re.findall(r"</([\w.]+)\s*>", text)}
    stack, line, counted_to = [Aggregate("")], 1, 0
    for found in _TAG.finditer(text):
        closing, tag, empty, value = found[1], found[2].upper(), found[3], found[4].strip()
        if closing:
            if any(node.tag == tag for node in stack):
                while stack.pop().tag != tag:
                    pass
        elif value or empty or tag not in closed:
            if tag in stack[-1].fields:
                stack[-1].repeated.append(tag)
            stack[-1].fields[tag] = html.unescape(value)
        elif len(stack) > MAX_DEPTH:
            raise file.error(f"its tags are nested more than {MAX_DEPTH} deep", cure="Download it again.")
        else:
            line, counted_to = line + text.count("\n", counted_to, found.start()), found.start()
            stack[-1].children.append(node := Aggregate(tag, line))
            stack.append(node)
    if len(stack) > 1 or "OFX" not in closed:
        raise file.error("the file ends before </OFX>", cure="Download or copy it again.")
    return stack[0]
