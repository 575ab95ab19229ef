"""Reads tables of text as spreadsheets save them, in any locale."""

import csv
import io
import re
from collections.abc import Collection, Iterable

from rlstudio.errors import InputError

SEPARATORS = "\t;,"

_GROUPED = {mark: re.compile(rf"[-−+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_is_unclear = re.compile("|".join(form.pattern for form in _GROUPED.values())).fullmatch


def split_rows(text: str, separator: str) -> Iterable[tuple[int, list[str]]]:
    """The line number and stripped cells of each row that is not empty."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise InputError(f"row {reader.line_num} cannot be read: {error}") from None


def use_decimal_points(
    rows: dict[int, dict[str, str]],
    separator: str,
    columns: Collection[str],
    fractions: Collection[str] = (),
    others: Iterable[str] = (),
) -> None:
    """Rewrite these columns' numbers in place. 1,000 and 1.000 are read as the other numbers show,
    and refused if none does. Columns of `fractions` never hold thousands. `others` are more
    numbers of the same table.
    """
    places = [(n, row, name) for n, row in rows.items() for name in columns if name in row]
    texts = {row[name] for _, row, name in places}
    if unclear := set(filter(_is_unclear, texts)):
        texts.update(text for text in set(others) if not _is_unclear(text))
    marks = {_last_mark(text) for text in texts - unclear if "." in text or "," in text}
    marks = marks or ({"."} if separator == "," else set())
    rewritten = {text for text in texts if "," in text or text.count(".") > 1} | unclear
    for number, row, name in places:
        if (text := row[name]) not in rewritten:
            continue
        decimal = _last_mark(text)
        if text in unclear and name not in fractions:
            if len(marks) != 1:
                reason = f"row {number}: {text} could hold a decimal mark or mark thousands"
                raise InputError(f"{reason}; write it without the mark, or with one more decimal")
            [decimal] = marks
        thousands = "," if decimal == "." else "."
        whole, mark, fraction = text.rpartition(decimal) if decimal in text else (text, "", "")
        if _GROUPED[thousands].fullmatch(whole):
            text = whole.replace(thousands, "") + mark + fraction
        row[name] = text.replace(decimal, ".")


def _last_mark(text: str) -> str:
    return "," if text.rfind(",") > text.rfind(".") else "."
