"""Points to fit, from two columns of a CSV file. Rows are numbered as lines are."""

import contextlib
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from rlstudio.errors import InputError
from rlstudio.lab.setup import MOST_POINTS
from rlstudio.storage.files import read_text
from rlstudio.storage.tables import SEPARATORS, split_rows, use_decimal_points

NUMBERS_WITHIN = 200
LARGEST = 1e30
_NUMBER = re.compile(r"[-−+]?[.,]?\d[\d.,\s]*(e[-−+]?\d+)?", re.IGNORECASE)
_THOUSANDS_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True)
class Columns:
    names: dict[int, str]
    """Of the columns that hold numbers, by their place."""
    rows: dict[int, list[str]]
    separator: str

    def points(self, x: int, y: int) -> list[tuple[float, float]]:
        """Rows in which either is missing are left out."""
        with contextlib.suppress(ValueError, IndexError):  # most files need nothing more
            if self.separator == "," and len(self.rows) > 1:
                points = [(float(row[x]), float(row[y])) for row in self.rows.values()]
                if all(abs(across) <= LARGEST >= abs(up) for across, up in points):
                    return points
        last = max(x, y)
        cells = {
            number: {"x": _closed_up(row[x]), "y": _closed_up(row[y])}
            for number, row in self.rows.items()
            if last < len(row) and _MISSING.isdisjoint((row[x].lower(), row[y].lower()))
        }
        use_decimal_points(cells, self.separator, ("x", "y"))
        if len(cells) < 2:
            raise InputError("fewer than two rows have a number in both columns")
        return [
            (self._number(row["x"], number, x), self._number(row["y"], number, y))
            for number, row in cells.items()
        ]

    def _number(self, text: str, row: int, column: int) -> float:
        try:
            if abs(value := float(text.replace("−", "-"))) <= LARGEST:
                return value
        except ValueError:
            pass
        reason = f"row {row}: {self.rows[row][column]!r} in {self.names[column]} is not a number"
        raise InputError(f"{reason} that can be fitted; mend it, or remove the row")


def read_columns(path: Path) -> Columns:
    text = read_text(path)
    top = "\n".join(text.split("\n", NUMBERS_WITHIN)[:NUMBERS_WITHIN])
    for separator in SEPARATORS:
        counted = [_numbered(cells) for _, cells in split_rows(top, separator)]
        if usual := Counter(places for places in counted if len(places) > 1).most_common(1):
            return _columns(text, separator, usual[0][0])
    reason = f"{path.name} has no two columns of numbers"
    raise InputError(f"{reason}, separated by commas, semicolons or tabs")


def _closed_up(text: str) -> str:
    return _THOUSANDS_SPACE.sub("", text) if len(text.split()) > 1 else text


def _numbered(cells: list[str]) -> tuple[int, ...]:
    return tuple(place for place, cell in enumerate(cells) if _NUMBER.fullmatch(cell))


def _columns(text: str, separator: str, places: tuple[int, ...]) -> Columns:
    header: list[str] = []
    rows: dict[int, list[str]] = {}
    for number, cells in split_rows(text, separator):
        is_title = not rows and sum(cell.lower() not in _MISSING for cell in cells) < 2
        if is_title and not (header and _numbered(cells)):
            continue
        if not rows and set(places).isdisjoint(_numbered(cells)):
            header = cells if len(cells) >= len(header) else header
        elif header and any(cells[len(header) :]):
            reason = f"row {number} has more cells than the header"
            raise InputError(f"{reason}; put quotes round any that holds a {separator!r}")
        elif cells != header:
            rows[number] = cells
        if len(rows) > MOST_POINTS:
            raise InputError(f"the Lab fits up to {MOST_POINTS:,} rows; keep a sample of these")
    named = dict(enumerate(header))
    names = {place: named.get(place, "")[:200] or f"column {place + 1}" for place in places}
    return Columns(names, rows, separator)
