"""The grid editor's tools, and what a stroke of each does to a grid."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from rlstudio.experiment.grid import FLOOR, MOVES, START, WALL, Cell, Grid, Place

TOOLS = {
    "wall": ("Wall", "Drag to build walls. Start on a wall to take walls away."),
    "floor": ("Erase", "Drag to make plain floor."),
    "start": ("Start", "Click to move the start. Shift adds another."),
    "goal": ("End", "A terminal cell: a goal, or with a negative reward a trap."),
    "reward": ("Reward", "A cell that pays, without ending the episode."),
    "cliff": ("Cliff", "A cell that pays, and sends the agent back to the start."),
    "wind": ("Wind", "A move from these cells is carried further."),
    "jump": ("Jump", "Drag from a cell to where any action in it leads."),
    "policy": ("Policy", "Drag along a path, or click a cell's side. Shift adds a move."),
}


class Brush(NamedTuple):
    tool: str
    reward: float | None = None
    wind: int = 1
    wind_to: Any = "up"
    adds: bool = False


def sample(tool: str) -> Cell:
    """A cell that shows what the tool draws."""
    own = {"start": START, "jump": Cell(jump=(0, 0))}
    return own.get(tool) or _brushed(FLOOR, Brush(tool, reward=1, wind=2))


def between(start: Place, end: Place) -> list[Place]:
    """The cells after `start` up to `end`, each beside the last, so a quick wall has no gaps."""
    (row, column), path = start, []
    rise, run = end[0] - row, end[1] - column
    while (row, column) != end:
        if abs(end[0] - row) * (abs(run) + 1) > abs(end[1] - column) * (abs(rise) + 1):
            row += 1 if rise > 0 else -1
        else:
            column += 1 if run > 0 else -1
        path.append((row, column))
    return path


def stroked(grid: Grid, brush: Brush, path: Sequence[Place]) -> Grid:
    first, last, tool = path[0], path[-1], brush.tool
    if tool == "jump":
        jump = None if first == last else last
        return grid.painted([first], _changed(grid.cell(*first), jump=jump))
    if tool == "start":
        if not brush.adds:
            grid = _without_starts(grid)
        return grid.painted(path if brush.adds else [last], START)
    if tool == "wall" and grid.cell(*first).wall:
        return grid.painted([place for place in path if grid.cell(*place).wall], FLOOR)
    by_letter = defaultdict(list)
    for row, column in dict.fromkeys(path):
        by_letter[grid.letters[row][column]].append((row, column))
    for cell, places in [(grid.cells[letter], places) for letter, places in by_letter.items()]:
        # A wall or wind drawn across the map goes round what is already there.
        is_in_the_way = cell.wall if tool == "wind" else cell.start or cell.terminal
        if not (is_in_the_way and tool in ("wall", "wind") and len(path) > 1):
            grid = grid.painted(places, _brushed(cell, brush))
    return grid


def _without_starts(grid: Grid) -> Grid:
    for letter, cell in list(grid.used.items()):
        if cell.start:
            places = [
                (r, c)
                for r, row in enumerate(grid.letters)
                if letter in row
                for c, x in enumerate(row)
                if x == letter
            ]
            grid = grid.painted(places, _changed(cell, start=False))
    return grid


def _brushed(cell: Cell, brush: Brush) -> Cell:
    match brush.tool:
        case "goal":
            return Cell(terminal=True, reward=brush.reward)
        case "cliff":
            return Cell(restart=True, reward=brush.reward)
        case "reward":
            return _changed(cell, reward=brush.reward)
        case "wind":
            return _changed(cell, wind=brush.wind, wind_to=brush.wind_to)
    return WALL if brush.tool == "wall" else FLOOR


def _changed(cell: Cell, **changes: Any) -> Cell:
    return cell.model_copy(update={"wall": False, **changes})


def moves_along(path: Sequence[Place], side: str) -> dict[Place, str]:
    """Each cell points to the next. A single cell points to the side that was clicked."""
    names = {step: name for name, step in MOVES.items()}
    steps = itertools.pairwise(path)
    return {a: names[b[0] - a[0], b[1] - a[1]] for a, b in steps} or {path[0]: side}
