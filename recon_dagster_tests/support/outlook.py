"""Writes a small Outlook .msg: a compound file (MS-CFB) whose streams all lie in the mini stream."""

import struct

_END, _FREE, _TABLE = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD
_STORAGE, _STREAM, _ROOT = 1, 2, 5


def msg(streams):
    """`streams` maps a name to bytes (under 4,096), or to another such dictionary."""
    mini, directory, sectors = _Chains(64), [], _Chains(512)

    def add(name, content, kind):
        entry = {"name": name, "kind": kind, "right": _FREE, "child": _FREE, "start": 0, "size": 0}
        at = len(directory)
        directory.append(entry)
        if kind == _STREAM:
            entry.update(start=mini.add(content), size=len(content))
            return at
        for child, inner in content.items():
            added = add(child, inner, _STORAGE if isinstance(inner, dict) else _STREAM)
            directory[added]["right"], entry["child"] = entry["child"], added
        return at

    add("Root Entry", streams, _ROOT)
    directory[0].update(start=sectors.add(mini.data), size=len(mini.data))
    mini_table = sectors.add(mini.table())
    entries = sectors.add(b"".join(map(_entry, directory)))
    table_at = len(sectors.next)
    sectors.next.append(_TABLE)
    counts = (0, 1, entries, 0, 4096, mini_table, len(mini.table()) // 512, _END, 0, table_at)
    header = struct.pack("<8s16x5H6x10I", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6, *counts)
    return header.ljust(512, b"\xff") + sectors.data + sectors.table()


def text_property(tag, text):
    return {f"__substg1.0_{tag}001F": text.encode("utf-16-le")}


class _Chains:
    def __init__(self, size):
        self.size, self.data, self.next = size, b"", []

    def add(self, content):
        start, count = len(self.next), -(-len(content) // self.size)
        self.next += [*range(start + 1, start + count), _END]
        self.data += content.ljust(count * self.size, b"\0")
        return start

    def table(self):
        return b"".join(struct.pack("<I", at) for at in self.next + [_FREE] * (-len(self.next) % 128))


def _entry(entry):
    name = f"{entry['name']}\0".encode("utf-16-le")
    links = (_FREE, entry["right"], entry["child"])
    return struct.pack(
        "<64sHBB3I36xIQ", name, len(name), entry["kind"], 1, *links, entry["start"], entry["size"]
    )
