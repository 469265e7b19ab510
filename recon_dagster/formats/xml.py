"""XML from outside. No entity is expanded and nothing is fetched."""

from typing import TYPE_CHECKING

from recon_dagster.formats.files import InputFile

if TYPE_CHECKING:
    from lxml.etree import _Element


def parse_xml(file: InputFile) -> "_Element":
    from lxml import etree

    text = file.read_text()
    if "<!DOCTYPE" in text:
        raise file.error("it has a DOCTYPE, which no statement does", cure="Export it again.")
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, encoding="utf-8", remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(text.strip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise file.error(f"the XML is broken ({error.msg})", cure="Download or copy it again.") from error
