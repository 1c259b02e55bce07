"""Flags that a message advises, spelt so that they work when pasted into a terminal."""

import re
import shlex
import sys

# Neither cmd.exe nor PowerShell gives these a meaning. PowerShell makes a list at a comma.
_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


def shell_quoted(value: str) -> str:
    """One argument for this platform's shell. cmd.exe knows only double quotes."""
    if sys.platform != "win32":
        return shlex.quote(value)
    if _PLAIN_ON_WINDOWS.fullmatch(value):
        return value
    # Backslashes are literal except before a double quote, where Microsoft's C runtime halves them.
    doubled = re.sub(r'(\\+)(?="|$)', r"\1\1", value)
    return '"' + doubled.replace('"', '""') + '"'


def in_folder(folder: str, command: str) -> str:
    """On Windows, `cd` keeps to its drive in cmd.exe, and the older PowerShell has no `&&`."""
    if sys.platform == "win32":
        return f"pushd {shell_quoted(folder)}\n{command}"
    return f"cd {shell_quoted(folder)} && {command}"
