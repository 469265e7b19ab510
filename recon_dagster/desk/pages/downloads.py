"""Files that are made for one request."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


def download(name: str, write: Callable[[Path], None]) -> FileResponse:
    with ExitStack() as cleanup:
        path = Path(cleanup.enter_context(TemporaryDirectory())) / "download"
        write(path)
        afterwards = BackgroundTask(cleanup.pop_all().close)
    return FileResponse(
        path, filename=name, media_type=_TYPES[name.rpartition(".")[2]], background=afterwards
    )
