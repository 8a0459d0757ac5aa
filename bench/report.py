"""Prints each suite's table as Markdown, and can put its rows into the manual."""
from __future__ import annotations

import re
import sys
from pathlib import Path

MANUAL = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
_printed: list[str] = []


def heading(*columns: str) -> None:
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells) -> None:
    _printed.append("|" + "".join(f" {cell} |" if cell != "" else " |" for cell in cells))
    print(_printed[-1], flush=True)


def take_table() -> list[str]:
    """The lines printed since the last call."""
    table = list(_printed)
    _printed.clear()
    return table


def write_table(suite: str, table: list[str]) -> None:
    """Updates the table behind the suite's comment in the manual. A row is known by its first cell, and one that was not run stays."""
    text = MANUAL.read_text()
    found = re.search(rf"^<!-- bench/run {suite} -->\n((?:\|.*\n)*)", text, re.MULTILINE)
    if not found:
        print(f"{MANUAL.name} has no table for {suite}", file=sys.stderr)
        return
    kept = found[1].splitlines()
    rows = {line.split("|")[1]: line for line in (kept if kept[:1] == table[:1] else []) + table}
    MANUAL.write_text(text[:found.start(1)] + "".join(f"{line}\n" for line in rows.values()) + text[found.end(1):])
