"""Sources, the mapping page, reference data and changes to them."""

from fastapi import APIRouter

from recon_dagster.desk.pages.sources import changes, listing, mapping, reference

router = APIRouter(prefix="/sources")
for page in (mapping, changes, reference):
    router.include_router(page.router)
router.add_api_route("", listing.sources)
router.include_router(listing.router)
