"""Patterns that name views and controls, such as `setting.learner.*`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def covers(patterns: Sequence[str], name: str) -> bool:
    """A pattern may use `*`, and covers what lies under it. A later `!pattern` is an exception."""
    for pattern in reversed(patterns):
        if fnmatchcase(f"{name}.", f"{pattern.removeprefix('!')}.*"):
            return not pattern.startswith("!")
    return False
