"""The results of marking, as a table for a spreadsheet and as plain data."""

from typing import Any

from rlstudio.lessons.marking import Result

_FIRST = ("file", "student", "lesson", "right", "out of", "notes")


def results_table(results: list[Result]) -> list[list[Any]]:
    """A header, then a row for each hand-in."""
    rows = [_cells(result) for result in results]
    by_page = sorted(
        dict.fromkeys(name for row in rows for name in row if name not in _FIRST),
        key=lambda name: int(name.split()[1]),
    )
    header = [*_FIRST, *by_page]
    return [header, *([row.get(name, "") for name in header] for row in rows)]


def notes_of(result: Result) -> str:
    on_pages = [f"page {page.page}: {note}" for page in result.pages for note in page.notes]
    return "; ".join(filter(None, [result.error, result.note, *on_pages]))


def results_data(results: list[Result]) -> list[dict[str, Any]]:
    return [each._asdict() | {"pages": [p._asdict() for p in each.pages]} for each in results]


def _cells(result: Result) -> dict[str, Any]:
    cells: dict[str, Any] = {"file": result.file, "notes": notes_of(result)}
    if result.error:
        return cells
    cells |= {"student": result.student, "lesson": result.lesson}
    cells |= {"right": result.right, "out of": result.out_of}
    for page in result.pages:
        cells |= {f"page {page.page} answer": page.answer, f"page {page.page} mark": page.mark}
        for run, value in page.greedy_returns.items():
            cells[" ".join(filter(None, [f"page {page.page}", run, "greedy return"]))] = value
    return cells
