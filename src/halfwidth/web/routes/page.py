"""The page, its scripts, and the libraries that it loads from their installed packages."""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from halfwidth.core.errors import MissingLibraryError

_OWN = Path(__file__).parent.parent / "static"
# By the name under /lib: the package that carries the file, and its place in that package.
_LIBRARIES = {
    "vue.js": ("nicegui", "static/vue.esm-browser.prod.js"),
    "quasar.js": ("nicegui", "static/quasar.umd.prod.js"),
    "quasar.css": ("nicegui", "static/quasar.unimportant.prod.css"),
    "quasar-important.css": ("nicegui", "static/quasar.important.prod.css"),
    "fonts.css": ("nicegui", "static/fonts.css"),
    "ag-grid.js": ("nicegui", "elements/aggrid/dist/index.js"),
    "uplot.js": ("nicegui", "elements/uplot/dist/index.js"),
    "uplot.css": ("nicegui", "elements/uplot/dist/uPlot.min.css"),
    "plotly.js": ("plotly", "package_data/plotly.min.js"),
}
# The standard library's guess follows the registry on Windows, where a script is often text/plain.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}

router = APIRouter()


@router.get("/")
async def page() -> Response:
    return Response((_OWN / "index.html").read_bytes(), media_type="text/html")


@router.get("/static/{name:path}")
async def own_file(name: str, request: Request) -> Response:
    return _cacheable(_own_files().get(name), request)


@router.get("/lib/{name:path}")
async def library_file(name: str, request: Request) -> Response:
    return _cacheable(library_files().get(name), request)


@cache
def _own_files() -> dict[str, Path]:
    found = (path for path in _OWN.rglob("*") if path.suffix in _MEDIA_TYPES)
    return {path.relative_to(_OWN).as_posix(): path for path in found}


@cache
def library_files() -> dict[str, Path]:
    """Raises MissingLibraryError if one is not installed."""
    files = {name: _installed(*place) for name, place in _LIBRARIES.items()}
    fonts = _installed("nicegui", "static/fonts").glob("*.woff2")
    return files | {f"fonts/{font.name}": font for font in fonts}


def _installed(package: str, place: str) -> Path:
    """The package is not imported: only its files are wanted, and importing takes a second."""
    found = find_spec(package)
    path = None if found is None or found.origin is None else Path(found.origin).parent / place
    if path is None or not path.exists():
        raise MissingLibraryError(
            f"The page needs the file {place} of the package {package}. Install a release that "
            'has it with this, in your clone: pip install ".[web]"'
        )
    return path


def _cacheable(path: Path | None, request: Request) -> Response:
    """A browser keeps the file, and asks only whether it has changed, as an upgrade does."""
    if path is None:
        raise HTTPException(404)
    found = path.stat()
    stamp = hashlib.sha256(f"{path} {found.st_size} {found.st_mtime_ns}".encode()).hexdigest()
    headers = {"ETag": f'"{stamp[:20]}"', "Cache-Control": "private, no-cache"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    media_type = _MEDIA_TYPES[path.suffix]
    return FileResponse(path, headers=headers, media_type=media_type, stat_result=found)
