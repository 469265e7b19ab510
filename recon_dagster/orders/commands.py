"""`recon check orders`."""

from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.core.errors import InputError
from recon_dagster.engine.contract import Report, Workspace
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.orders.models.master import Master
from recon_dagster.orders.models.profiles import Profiles
from recon_dagster.orders.readers import read_orders
from recon_dagster.orders.readers.master import read_master
from recon_dagster.orders.readers.sheets import MasterTables, profiles_in
from recon_dagster.orders.rules.assessment import Assessor
from recon_dagster.orders.rules.disposition import dispose
from recon_dagster.orders.rules.history import place_orders
from recon_dagster.orders.rules.parties import Receivers
from recon_dagster.orders.rules.questions import Asker
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.tables import NAME
from recon_dagster.orders.views.report import Checked, document, text_report


def check(
    workspace: Workspace,
    files: Annotated[list[Path], typer.Argument(help="X12 files or JSON events, in order of arrival.")],
    master: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder with items.csv and ship_tos.csv.")
    ] = None,
) -> Report:
    """Read purchase orders (X12 850 and 860), and route each line that disagrees with the master."""
    settings, profiles = workspace.settings(OrdersSettings), profiles_in(workspace.reference)
    own = _master(master, workspace, profiles) if master else None
    contents = {str(path): read_orders(workspace.input_file(path)) for path in dict.fromkeys(files)}
    for source, content in contents.items():
        for order in content.orders:
            order.source = source
    orders = [order for content in contents.values() for order in content.orders]
    asker = Asker(workspace.answers(NAME), profiles, dict.fromkeys(contents, 0), settings.currency)
    receivers = Receivers(settings.receiver_ids, [order.envelope for order in orders if order.envelope])
    assessor = Assessor(own, settings, place_orders(orders), asker, receivers)
    assessments = [assessor.assess(order).with_routes() for order in orders]
    questions = [question for assessment in assessments for question in assessment.questions]
    for source, content in contents.items():
        content.problems[:], asked = asker.about_file(source, content)
        questions += asked
    judged = [(assessment, dispose(assessment, {})) for assessment in assessments]
    checked = Checked(contents, judged, own.unread.remarks if own else None)
    return Report(document(checked), lambda: text_report(checked), checked.agrees, questions)


def _master(folder: Path, workspace: Workspace, profiles: Profiles) -> Master:
    tables = MasterTables(folder, workspace.settings(ReadingSettings), profiles)
    if master := read_master(tables, workspace.settings(OrdersSettings).currency):
        return master
    problem = "there is no items.csv in this folder" if folder.is_dir() else "this is not a folder"
    raise InputError(str(folder), problem, cure="Give --master the folder that holds items.csv.")
