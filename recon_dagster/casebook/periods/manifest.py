"""A pack as a zip with a manifest of hashes: writing one, and checking one without a workspace."""

import hashlib
import json
import re
import shutil
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from recon_dagster.casebook import audit
from recon_dagster.casebook.periods.closes import EVENTS
from recon_dagster.casebook.periods.tables import CloseState
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import one_line
from recon_dagster.warehouse.archive import hash_file

MANIFEST = "SHA256SUMS"
TRAIL = "audit-trail.jsonl"
RECORD = "record.json"
_LINE = re.compile(rb"(?m)^([0-9a-f]{64})  ([ -~]+)$")
_LARGEST_MANIFEST = 2**27
_UNREADABLE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError)


@dataclass(frozen=True)
class PackCheck:
    files: int
    fingerprint: str  # the SHA-256 of the manifest
    faults: list[str]


def write_pack(files: Mapping[str, Path], target: Path) -> str:
    """Nothing in it depends on the time or the machine. Returns its fingerprint."""
    manifest = _manifest({name: hash_file(path) for name, path in files.items()})
    with ZipFile(target, "w") as pack:
        pack.writestr(_member(MANIFEST, len(manifest)), manifest)
        for name, path in sorted(files.items()):
            with path.open("rb") as content, pack.open(_member(name, path.stat().st_size), "w") as member:
                shutil.copyfileobj(content, member)
    return hashlib.sha256(manifest).hexdigest()


def check_pack(path: Path, fingerprint: str | None = None) -> PackCheck:
    """Without the `fingerprint` that was kept elsewhere, a wholly rewritten pack would pass."""
    if not path.is_file():
        raise ReconError(f"There is no file {path}. Give the zip that `recon period pack` wrote.")
    try:
        pack = ZipFile(path)
    except (BadZipFile, NotImplementedError, ValueError):
        return PackCheck(0, "", [f"{path.name} is not a zip, or is damaged."])
    with pack:
        members = [member for member in pack.infolist() if member.file_size or not member.is_dir()]
        found = {member.filename: _hash(pack, member) for member in members}
        own = found.pop(MANIFEST, None)
        if not own or pack.getinfo(MANIFEST).file_size > _LARGEST_MANIFEST:
            return PackCheck(0, "", [f"{MANIFEST} was {'removed' if own is None else 'changed'}."])
        manifest = pack.read(MANIFEST)
        listed = {name.decode(): sha256.decode() for sha256, name in _LINE.findall(manifest)}
        faults = [f"{MANIFEST} was changed."] * (_manifest(listed) != manifest)
        copies = Counter(member.filename for member in members)
        faults += [f"{one_line(name)} was added a second time." for name, n in copies.items() if n > 1]
        faults += _differences(listed, found, {*listed, *found})
        faults = faults or _record_faults(pack, found)
    if fingerprint is not None and fingerprint.strip().lower() != own:
        faults.append(
            f"{MANIFEST} does not have that fingerprint: this is another pack, or it was rewritten."
        )
    return PackCheck(len(listed), own, faults)


def _manifest(hashes: Mapping[str, str]) -> bytes:
    """As `sha256sum` prints it."""
    return "".join(f"{sha256}  {name}\n" for name, sha256 in sorted(hashes.items())).encode()


def _member(name: str, size: int) -> ZipInfo:
    member = ZipInfo(name)
    member.compress_type, member.file_size = ZIP_DEFLATED, size
    member.create_system, member.external_attr = 3, 0o100644 << 16
    return member


def _hash(pack: ZipFile, member: ZipInfo) -> str:
    """Empty for a file that cannot be unpacked."""
    digest = hashlib.sha256()
    try:
        with pack.open(member) as content:
            while chunk := content.read(2**20):
                digest.update(chunk)
    except _UNREADABLE:
        return ""
    return digest.hexdigest()


def _differences(wanted: Mapping[str, str], found: Mapping[str, str], names: set[str]) -> Iterator[str]:
    for name in sorted(names):
        if wanted.get(name) != found.get(name):
            what = "added" if name not in wanted else "removed" if name not in found else "changed"
            yield f"{one_line(name)} was {what}."


def _record_faults(pack: ZipFile, found: Mapping[str, str]) -> list[str]:
    """The trail names each signed record, and a record its files. So a new manifest alone hides no change."""
    if TRAIL not in found:
        return [f"{TRAIL} was removed."]
    try:
        signed = _signed_records(pack)
    except (ValueError, KeyError, TypeError):
        return [f"{TRAIL} was changed."]
    records = [name for name in found if name.partition("/")[2] == RECORD]
    faults = [] if records else [f"Every {RECORD} was removed."]
    for name in records:
        if found[name] not in signed:
            faults.append(f"{name} is not a record that the audit trail shows as closed.")
            continue
        files = json.loads(pack.read(name))["files"]
        wanted = {f"{name.partition('/')[0]}/{path}": sha256 for path, sha256 in files.items()}
        faults += _differences(wanted, found, set(wanted))
    return faults


def _signed_records(pack: ZipFile) -> set[str]:
    """Raises ValueError where the chain is broken."""
    signed, previous = set(), None
    with pack.open(TRAIL) as lines:
        for entry in map(json.loads, lines):
            texts = (entry[name] for name in ("actor", "event", "workflow", "subject", "detail"))
            moment = datetime.fromisoformat(entry["recorded_at"])
            own = audit.entry_hash(entry["previous"], entry["position"], moment, *texts)
            if own != entry["hash"] or previous not in (None, entry["previous"]):
                raise ValueError(entry["position"])
            previous = own
            close = json.loads(entry["detail"])["close"] if entry["event"] in EVENTS else None
            if close and close["state"] == CloseState.CLOSED:
                signed.add(close["record"])
    return signed
