"""A case's story (figures, source rows, history and actions) as text for the terminal."""

from collections.abc import Iterator

from recon_dagster.casebook.models import WRITE_OFF
from recon_dagster.core.text import text_table
from recon_dagster.engine.cases import panels
from recon_dagster.engine.cases.panels import shown
from recon_dagster.engine.cases.story import Story, event_line
from recon_dagster.warehouse.tables import Row


def story_text(story: Story) -> str:
    return "\n".join(_lines(story))


def state_text(case: Row) -> str:
    """For a case as `list_cases` gives it."""
    if case["put_off_until"]:
        return f"put off until {case['put_off_until']}"
    if case["rule"]:
        return f"accepted by rule {case['rule']}"
    return "written off" if (case["action"], case["state"]) == (WRITE_OFF, "accepted") else str(case["state"])


def _lines(story: Story) -> Iterator[str]:
    case = story.case
    yield f"{case.case_id}  {case.workflow}  {case.kind}  {case.subject}\n{case.summary}\n"
    yield f"{case.severity}, {case.state}, revision {case.revision}; owner {case.owner or 'nobody'}"
    yield f"Opened {case.opened_at:%Y-%m-%d}, age {case.age_days} d, due {case.due_on}"
    yield f"Cause: {case.cause}" + f"; source: {case.source}" * bool(case.source)
    if case.is_put_off:
        yield f"Put off until {case.put_off_until}"
    if case.cash is not None:
        yield f"At stake: {shown(case.cash)} {case.currency or ''}"
    for block in story.panel:
        yield f"\n{block.title}\n{_block_text(block)}"
    for source in story.sources:
        delivery = source.delivery
        yield f"\nSource: {delivery.folder}/{delivery.file_name} (sha256 {delivery.sha256})"
        if source.headings:
            yield f"  header: {' | '.join(source.headings)}"
        yield from (f"  row {number}: {' | '.join(cells)}" for number, cells in source.rows)
    for file in story.attachments:
        yield f"\nAttachment {file['attachment_id']}: {file['file_name']} (sha256 {file['sha256']})"
    yield "\nHistory (UTC)"
    yield from (
        f"  {e['recorded_at']:%Y-%m-%d %H:%M:%S}  {e['actor']}: {event_line(e)}" for e in story.history
    )
    yield f"\nActions: recon decide {case.case_id} ACTION --reason TEXT"
    for action in story.actions:
        yield f"  {action.name}: {action.description}" + (
            f" --value: {action.value_label}" if action.value_label else ""
        )
        yield from (f"      {value}: {label}" for value, label in case.actions.get(action.name, {}).items())


def _block_text(block: panels.Block) -> str:
    match block:
        case panels.Facts():
            return "\n".join(f"  {label}: {shown(value)}" for label, value in block.facts)
        case panels.SideBySide():
            rows = [[p.label, shown(p.left), shown(p.right), "differs" * p.differs] for p in block.pairs]
            return text_table(("Field", block.left, block.right, ""), rows, right=(block.left, block.right))
        case panels.Listing():
            return text_table(block.headings, ([shown(value) for value in row] for row in block.rows))
        case panels.Waterfall():
            rows = [[label, shown(amount)] for label, amount in (block.start, *block.steps, block.end)]
            return text_table(("Step", block.currency), rows, right=[block.currency])
        case panels.Highlighted():
            return "\n".join(f"  {label}: {block.text[start:end]}" for start, end, label in block.spans)
        case panels.Note():
            return f"  {'Written by a language model: ' * block.by_model}{block.text}"
