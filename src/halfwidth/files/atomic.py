"""Writing files whole or not at all."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from halfwidth.core.errors import InputError


def check_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it exists, and is not a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its place, and only then move them all in."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            check_writable(path)
            target = path.resolve()
            drafts[target] = target.with_name(f".{secrets.token_hex(6)}.part")
            with drafts[target].open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for target, draft in drafts.items():
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
