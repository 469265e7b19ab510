"""Stores a delivered e-mail as text, in a partition of its own."""

from recon_dagster.engine.contract import Parsed, Workspace
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.trades.models import partition_key
from recon_dagster.trades.readers.emails import read_email
from recon_dagster.trades.tables import EMAILS


def read(_: Workspace, incoming: Incoming) -> Parsed:
    name = incoming.file.name
    key = partition_key(name, incoming.sha256)
    row = {**vars(read_email(incoming.file)), "partition_key": key, "file_name": name}
    return Parsed({key: name}, {EMAILS: [row]}, adds_up=True)
