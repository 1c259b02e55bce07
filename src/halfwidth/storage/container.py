"""The model file's zip: one JSON document, and members named by the hash of their content."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import halfwidth
from halfwidth.core import limits
from halfwidth.core.errors import ModelFileError
from halfwidth.storage.migrations import VERSION

FORMAT = "halfwidth-model"
_DOCUMENT = "model.json"
_MODEL = "the model"


def member_name(content: bytes, suffix: str) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:24]}.{suffix}"


def checksum(document: Mapping[str, Any]) -> str:
    """Of what the document says, however it is laid out. It shows a change, and not who made it."""
    rest = {key: value for key, value in document.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()


def seal(content: Mapping[str, Any], members: Mapping[str, bytes]) -> bytes:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": halfwidth.__version__,
        **content,
    }
    text = json.dumps(document | {"checksum": checksum(document)}, allow_nan=False).encode()
    limits.DOCUMENT.check(len(text), _MODEL)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, member in {_DOCUMENT: text, **members}.items():
            # A bare ZipInfo carries a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


class Container:
    """An open model file whose format, version and checksum have been checked."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._unpacked = archive, 0
        if _DOCUMENT not in archive.namelist():
            raise ModelFileError("it is not a halfwidth model file.")
        limits.DOCUMENT.check(archive.getinfo(_DOCUMENT).file_size, _MODEL)
        limits.MODEL.check(_size(archive) - archive.getinfo(_DOCUMENT).file_size, _MODEL)
        self.document: dict[str, Any] = json.loads(self._read(_DOCUMENT))
        if not isinstance(self.document, dict) or self.document.get("format") != FORMAT:
            raise ModelFileError("it is not a halfwidth model file.")
        if self.document["version"] > VERSION:
            raise ModelFileError(
                f"it has format version {self.document['version']}, newer than this halfwidth "
                f"reads ({VERSION}). Upgrade halfwidth."
            )
        _require_unchanged(self.document.get("checksum") == checksum(self.document))

    def member(self, name: str) -> bytes:
        """Each use counts towards the limit, since each makes a copy."""
        self._count(self._archive.getinfo(name).file_size)
        content, suffix = self._read(name), name.rpartition(".")[2]
        _require_unchanged(name == member_name(content, suffix))
        if suffix == "skops":
            self._count(_size(zipfile.ZipFile(io.BytesIO(content))) - len(content))
        return content

    def _count(self, size: int) -> None:
        self._unpacked += size
        limits.MODEL.check(self._unpacked, _MODEL)

    def _read(self, name: str) -> bytes:
        """No more is unpacked than the zip's directory promised. Only deflate can be held to it."""
        info = self._archive.getinfo(name)
        _require_unchanged(info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))
        with self._archive.open(info) as member:
            return member.read(info.file_size)


def _size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def _require_unchanged(same: bool) -> None:
    if not same:
        raise ModelFileError("it was changed or damaged after it was saved. Fit the model again.")
