"""An MDP's rows, from a CSV file or pasted from a spreadsheet. Rows are numbered as lines are."""

from pathlib import Path
from typing import Any

from rlstudio.errors import InputError
from rlstudio.experiment.mdp import (
    COLUMNS,
    NEEDED_COLUMNS,
    Mdp,
    checked_rows,
    column_named,
    require_few_rows,
)
from rlstudio.experiment.setting import plain
from rlstudio.storage.files import read_text
from rlstudio.storage.tables import SEPARATORS, split_rows, use_decimal_points

KEY = "environment.transitions"
NUMBER_COLUMNS = COLUMNS[3:]
HEADER_WITHIN, HEADER_CHARACTERS = 50, 2**20


def read_transitions(text: str) -> Mdp:
    return checked_rows(read_cells(text))


def read_cells(text: str) -> dict[int, dict[str, str]]:
    """The unchecked text of each row, by line and column, with decimal points in its numbers."""
    text = text.removeprefix("\ufeff")
    separator, header_line, header = _find_header(text)
    rows = {}
    for number, cells in split_rows(text, separator):
        if number <= header_line or (
            column_named(cells[0]) and list(map(column_named, cells)) == header
        ):
            continue
        if any(cells[len(header) :]):
            reason = f"row {number} has more than {len(header)} cells"
            raise InputError(f"{reason}; put quotes round any that holds a {separator!r}")
        rows[number] = {name: x for name, x in zip(header, cells, strict=False) if name and x}
        require_few_rows(len(rows))
    if not rows:
        raise InputError("there are no rows under the header")
    use_decimal_points(rows, separator, NUMBER_COLUMNS, fractions=["probability"])
    return rows


def read_transitions_file(path: Path) -> Mdp:
    text = read_text(path)
    try:
        return read_transitions(text)
    except InputError as error:
        raise InputError(f"in {path.name}, {error.reason}", KEY) from None


def inline_transitions(data: dict[str, Any], folder: Path) -> dict[str, Any]:
    """An experiment's data, with the rows of the CSV file that it names in place of the name."""
    section = next((key for key in data if plain(key) == "environment"), "")
    environment = data.get(section)
    if not isinstance(environment, dict):
        return data
    key = next((key for key in environment if plain(key) == "transitions"), "")
    name = environment.get(key)
    if not isinstance(name, str):
        return data
    # An experiment from someone else must not pull in, and then save, any file on this machine.
    path = folder / name.replace("\\", "/")
    if "\0" in name or not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{name} is outside the experiment's folder; move it in there", KEY)
    return data | {section: environment | {key: read_transitions_file(path)}}


def _find_header(text: str) -> tuple[str, int, list[str | None]]:
    """The separator, the header's line, and each column's name. A paste may have no header."""
    top = "\n".join(text[:HEADER_CHARACTERS].splitlines()[:HEADER_WITHIN])
    lines = [
        (mark, number, cells) for mark in SEPARATORS for number, cells in split_rows(top, mark)
    ]
    named = [(mark, number, [column_named(x) for x in cells]) for mark, number, cells in lines]
    separator, number, header = max(
        named, key=lambda line: len(set(line[2]) & set(COLUMNS)), default=(",", 0, [])
    )
    if len(set(header) & set(COLUMNS)) > 1:
        for column in COLUMNS:
            if header.count(column) > 1 or (column in NEEDED_COLUMNS and column not in header):
                raise InputError(f"the header in row {number} should have one column {column}")
        return separator, number, header
    for separator, _, cells in lines:
        if len(cells) >= len(NEEDED_COLUMNS):
            return separator, 0, list(NEEDED_COLUMNS)
    columns = ", ".join(NEEDED_COLUMNS)
    raise InputError(f"expected the columns {columns}, separated by commas, semicolons or tabs")
