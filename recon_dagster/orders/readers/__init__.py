"""A delivered file is X12 or JSON. Its content says which; its name does not matter."""

import re

from recon_dagster.formats.files import InputFile
from recon_dagster.orders.models.orders import OrderFile
from recon_dagster.orders.readers.events import read_events
from recon_dagster.orders.readers.purchase_orders import read_purchase_orders


def read_orders(file: InputFile) -> OrderFile:
    text = file.read_text(any_bytes=True)
    is_json = re.match(r"\s*[\[{]", text) or '"event_type"' in text
    reader = read_events if is_json else read_purchase_orders
    return reader(text, file.name)
