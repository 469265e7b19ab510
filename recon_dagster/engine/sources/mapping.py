"""Mapping a source. A draft is the profile's text: each choice edits it, and the real reader reads by it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.files import unused
from recon_dagster.core.text import folded, one_line
from recon_dagster.engine.cases.panels import Listing
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.sources import changes, previews
from recon_dagster.engine.sources.contract import Placement, Preview, Proof, Setting
from recon_dagster.engine.sources.editing import Draft, Key
from recon_dagster.engine.sources.subjects import Subject
from recon_dagster.engine.sources.tables import HARMLESS, TableTop, table_top
from recon_dagster.engine.sources.trials import drafted
from recon_dagster.formats.tables.columns import layout_keys
from recon_dagster.formats.tables.profiles import constant_in

_STYLES = {
    "decimal_mark": ("Decimal mark", {".": "1,234.50", ",": "1.234,50"}),
    "date_order": ("Dates", {"day-first": "Day first", "month-first": "Month first"}),
}


@dataclass(frozen=True)
class Choices:
    """What a person has changed on the page. Each is by the number of its file, from 0."""

    columns: Mapping[tuple[int, int], str] = field(default_factory=dict)  # by position, the field
    constants: Mapping[tuple[int, str], str] = field(default_factory=dict)
    meanings: Mapping[tuple[int, str, str], str] = field(default_factory=dict)  # by field and entry
    headers: Mapping[int, str] = field(default_factory=dict)  # the row's number
    settings: Mapping[Key, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class FileView:
    title: str
    name: str
    placement: Placement | None  # None for a file that is no table
    top: TableTop | None
    preview: Preview | None
    fault: str  # why it would be refused
    values: Sequence[previews.Value]
    constants: Mapping[str, str]
    settings: Sequence[Setting]


@dataclass(frozen=True)
class View:
    draft: Draft
    files: Sequence[FileView]
    settings: Sequence[Setting] = ()  # of a reconciliation as a whole
    proofs: Sequence[Proof] = ()
    matches: Listing | None = None


class SourceMapping:
    """A profile that other sources may share is never changed. This source gets a copy that is tied to it."""

    def __init__(self, workspace: Workspace, subject: Subject) -> None:
        self.subject, self._workspace = subject, workspace
        self._replacing = changes.archived(workspace, subject.replacing)
        self._scope: dict[Key, object] = {}
        self._layout: list[str] = []
        self.copied_from = ""
        if subject.pairing:
            self.path = subject.pairing.path(workspace, subject.name)
            return
        file = subject.files[0]
        with drafted(workspace, self._replacing) as present:
            placement = subject.mapper.place(present, file)
        if not placement:
            raise ReconError(f"{file.file.name} is no table, so it has no columns to map.")
        self.path = placement.path
        if placement.scope is not None:
            self._scope = {(key,): value for key, value in placement.scope.items()}
            if not placement.profile.layout:
                self._layout = list(filter(None, table_top(file.file, placement).headings))
                self.copied_from, self.path = placement.path, self._new_path(file)

    @property
    def version(self) -> str:
        """Changes when someone else saves the profile."""
        return digest(self.path, changes.present_hash(self._workspace, self.copied_from or self.path))[:16]

    @property
    def is_new(self) -> bool:
        return not (self._workspace.reference / self.path).exists()

    def start(self) -> str:
        """The present profile, or a proposal of columns. No value or column is set aside unasked."""
        subject, draft = self.subject, self._stored(self.copied_from or self.path)
        if self._layout:
            draft.update({("files",): None, ("headings",): None, **self._scope, ("layout",): self._layout})
        if subject.pairing and subject.kind:
            draft.update(subject.pairing.begin(subject.files, subject.kind))
        if not self.is_new or self.copied_from or not subject.mapper.propose:
            return draft.text
        with self._reading(draft) as workspace:
            proposed = {
                (number, at): name
                for number, file in enumerate(subject.files)
                for at, name in self._proposal(workspace, file)
            }
        return self.edit(draft.text, Choices(columns=proposed))

    def edit(self, text: str, choices: Choices) -> str:
        draft = Draft(text)
        draft.update(self._scope)
        with self._reading(draft) as workspace:
            offered = list(self._shared_settings(workspace))
            for number, file in enumerate(self.subject.files):
                if placement := self._place(workspace, file):
                    top = table_top(file.file, placement)
                    offered += _settings_of(placement, top)
                    _edit_table(draft, number, placement, top, choices)
        _edit_settings(draft, offered, choices)
        return draft.text

    def view(self, text: str) -> View:
        """Raises at a mistake in the profile itself."""
        draft, subject = Draft(text), self.subject
        with self._reading(draft) as workspace:
            pairs = zip(subject.titles, subject.files, strict=True)
            files = [self._view_of(workspace, draft, title, file) for title, file in pairs]
            settings = self._shared_settings(workspace)
            if not subject.pairing or len(files) < 2 or any(file.fault for file in files):
                return View(draft, files, settings)
            try:
                return View(draft, files, settings, *subject.pairing.preview(workspace, subject.files))
            except ReconError as error:
                return View(draft, files, settings, [Proof(str(error), holds=False)])

    def try_out(self, view: View, actor: str) -> str:
        """Returns the id of the change."""
        if fault := next((file.fault for file in view.files if file.fault), ""):
            raise ReconError(f"It cannot be saved while a file would be refused. {fault}")
        subject, workspace = self.subject, self._workspace
        files = dict(subject.replacing)
        if view.draft.text.strip() or not self.is_new or subject.kind:
            files[self.path] = workspace.archive.put(view.draft.text.encode())
        title = f"{'Add' if self.is_new else 'Change'} the mapping of {one_line(subject.name)}"
        arrivals = subject.files if subject.kind else ()
        return changes.try_change(workspace, subject.workflow, title, files, actor, arrivals)

    def _view_of(self, workspace: Workspace, draft: Draft, title: str, file: Incoming) -> FileView:
        placement, top, preview, fault = self._place(workspace, file), None, None, ""
        try:
            top = placement and table_top(file.file, placement)
            preview = self.subject.mapper.preview(workspace, file)
        except ReconError as error:
            fault = str(error)
        if not (placement and top):
            return FileView(title, file.file.name, None, None, preview, fault, (), {}, ())
        values = list(previews.values_of(preview or Preview(()), placement, draft))
        read = {name for column in top.columns for name in (column.field, *column.also)}
        constants = {
            name: constant_in(placement.profile.columns.get(name, "")) or ""
            for name in placement.constants
            if name not in read
        }
        settings = _settings_of(placement, top)
        return FileView(title, file.file.name, placement, top, preview, fault, values, constants, settings)

    def _place(self, workspace: Workspace, file: Incoming) -> Placement | None:
        placement = self.subject.mapper.place(workspace, file)
        is_loose = placement and placement.scope is not None and not placement.profile.layout
        if placement and (placement.path != self.path or is_loose):
            raise ReconError(f"The profile's layout must be the headings of {file.file.name}, and no others.")
        return placement

    def _proposal(self, workspace: Workspace, file: Incoming) -> Iterator[tuple[int, str]]:
        """Only for columns and fields that the reader does not know by their headings."""
        propose, placement = self.subject.mapper.propose, self._place(workspace, file)
        with suppress(ReconError):
            if propose and placement and placement.usual_headings:
                columns = table_top(file.file, placement).columns
                free = {own.name: at for at, own in enumerate(columns) if not own.field and not own.also}
                taken = {*placement.profile.columns, *(column.field for column in columns)}
                proposed = propose(file).items()
                yield from ((free[own], name) for name, own in proposed if own in free and name not in taken)

    def _shared_settings(self, workspace: Workspace) -> Sequence[Setting]:
        return self.subject.pairing.settings(workspace, self.subject.files) if self.subject.pairing else ()

    @contextmanager
    def _reading(self, draft: Draft) -> Iterator[Workspace]:
        with drafted(self._workspace, {**self._replacing, self.path: draft.text.encode()}) as workspace:
            yield workspace

    def _stored(self, name: str) -> Draft:
        path = self._workspace.reference / name
        return Draft(path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else "")

    def _new_path(self, file: Incoming) -> str:
        words = re.findall("[a-z]+", folded(self._scope_name or file.file.name.rpartition(".")[0]))
        mark = digest(sorted(layout_keys(self._layout)), list(self._scope.values()))[:6]
        folder = self.subject.workflow.name
        path = (
            self._workspace.reference / folder / f"{'-'.join(words)[:40].strip('-') or 'source'}-{mark}.toml"
        )
        return f"{folder}/{unused(path).name}"

    @property
    def _scope_name(self) -> str:
        return " ".join(map(str, self._scope.values()))


def _settings_of(placement: Placement, top: TableTop) -> list[Setting]:
    styles = _STYLES | ({"sheet": ("Sheet", {own: own for own in top.sheets})} if top.sheets[1:] else {})
    return [*(Setting((*placement.within, key), *own) for key, own in styles.items()), *placement.settings]


def _edit_settings(draft: Draft, offered: Sequence[Setting], choices: Choices) -> None:
    """A column that is ticked in one list, such as the key, leaves the other lists."""
    for setting in (own for own in offered if own.key in choices.settings):
        values = [value for value in choices.settings[setting.key] if value in setting.options]
        ticked = set(values) - set(draft.listed(setting.key)) if setting.many else ()
        draft.put(setting.key, values if setting.many else next(iter(values), None))
        for other in (own.key for own in offered if ticked and own.many and own is not setting):
            draft.put(other, [value for value in draft.listed(other) if value not in ticked])


def _edit_table(draft: Draft, number: int, placement: Placement, top: TableTop, choices: Choices) -> None:
    within, header = placement.within, top.other_headers.get(choices.headers.get(number, ""))
    if header and placement.scope is not None:
        draft.update({("layout",): list(filter(None, header)), ("columns",): None, ("ignore_columns",): None})
        return
    chosen = [
        (own, choices.columns[number, at])
        for at, own in enumerate(top.columns)
        if (number, at) in choices.columns
    ]
    known = {"", HARMLESS, *(own.name for own in placement.fields)}
    if unknown := [name for _, name in chosen if name not in known]:
        raise ReconError(f"{quoted(unknown[0])} is not a field.")
    for name in placement.constants:
        if (value := choices.constants.get((number, name))) is not None:
            draft.give_constant(within, name, one_line(value.upper() if name == "currency" else value))
    draft.choose_columns(placement, chosen)
    for (own, name, entry), meaning in choices.meanings.items():
        if own == number:
            draft.give_meaning(within, name, entry, meaning)
