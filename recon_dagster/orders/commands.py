"""`recon check orders`."""

from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.core.errors import InputError
from recon_dagster.intake.settings import ReadingSettings
from recon_dagster.orders.assessment import assess
from recon_dagster.orders.disposition import dispose
from recon_dagster.orders.history import place_orders
from recon_dagster.orders.identify import Catalogue
from recon_dagster.orders.master import Master
from recon_dagster.orders.readers import read_orders
from recon_dagster.orders.readers.master import read_master
from recon_dagster.orders.report import Checked, document, text_report
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.pipeline.contract import Report
from recon_dagster.pipeline.workspace import Workspace


def check(
    workspace: Workspace,
    files: Annotated[list[Path], typer.Argument(help="X12 files or JSON events, in order of arrival.")],
    master: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder with items.csv and ship_tos.csv.")
    ] = None,
) -> Report:
    """Read purchase orders (X12 850), and route each line that disagrees with the master."""
    settings = workspace.settings(OrdersSettings)
    own = _master(master, workspace.settings(ReadingSettings), settings.currency) if master else None
    catalogue = Catalogue(own) if own else None
    contents = {str(path): read_orders(workspace.input_file(path)) for path in dict.fromkeys(files)}
    for source, content in contents.items():
        for order in content.orders:
            order.source = source
    orders = [order for content in contents.values() for order in content.orders]
    places = place_orders(orders)
    assessments = [assess(order, places[order.address], catalogue, settings) for order in orders]
    judged = [(assessment, dispose(assessment, {})) for assessment in assessments]
    checked = Checked(contents, judged, own.remarks if own else ())
    return Report(document(checked), lambda: text_report(checked), checked.agrees)


def _master(folder: Path, settings: ReadingSettings, currency: str) -> Master:
    if master := read_master(folder, settings, currency):
        return master
    problem = "there is no items.csv in this folder" if folder.is_dir() else "this is not a folder"
    raise InputError(str(folder), problem, cure="Give --master the folder that holds items.csv.")
