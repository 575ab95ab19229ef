"""What a finite world's states are called."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the window reads this module before numba is loaded
    from rlstudio.worlds.world import Layout


def state_name(layout: "Layout", state: int) -> str:
    """Without a table, Gymnasium's own number for it."""
    return layout.table.state_names[state] if layout.table else str(state + layout.first_state)


def state_meaning(layout: "Layout", state: int) -> str:
    """Its coordinates by name, where they are more than a place in a grid, as in Taxi."""
    if not layout.table or len(layout.dimension_names) <= 2:
        return ""
    named = zip(layout.dimension_names, layout.table.coordinates[state].tolist(), strict=True)
    return ", ".join(f"{name} {value:g}" for name, value in named)
