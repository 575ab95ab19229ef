"""A typed MDP: rows of state, action, next state, probability and reward. Rows count from 1."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import PlainSerializer, PlainValidator

from rlstudio.errors import InputError
from rlstudio.experiment.grid import MOST_REWARD
from rlstudio.experiment.setting import plain
from rlstudio.experiment.validation import suggestion

MOST_ROWS = 200_000
MOST_PAIRS = 5_000_000
# Wide enough for thirds typed as 0.333. The table scales each sum to exactly 1.
SUM_TOLERANCE = 1.1e-3


class Transition(NamedTuple):
    state: str
    action: str
    next_state: str
    probability: float
    reward: float
    noise: float = 0.0
    """The standard deviation of the reward."""


COLUMNS = Transition._fields
NEEDED_COLUMNS = COLUMNS[:5]
_BY_PLAIN_NAME = {plain(column): column for column in COLUMNS}


def column_named(heading: str) -> str | None:
    return heading if heading in COLUMNS else _BY_PLAIN_NAME.get(plain(heading.strip()))


def transition(given: Any, row: int) -> Transition:
    """One checked row, from a table by column name or a list in the columns' order."""
    if isinstance(given, list | tuple) and len(NEEDED_COLUMNS) <= len(given) <= len(COLUMNS):
        given = dict(zip(COLUMNS, given, strict=False))
    if not isinstance(given, dict):
        raise InputError(f"row {row} should have {', '.join(NEEDED_COLUMNS)}")
    values = {"noise": 0.0, **given}
    for key in values.keys() - COLUMNS:
        if not (column := column_named(key)):
            raise InputError(f"row {row}: there is no column {key!r}.{suggestion(key, COLUMNS)}")
        values[column] = values.pop(key)
    for column in COLUMNS:
        value = values.get(column, "")
        if isinstance(value, str) and not value.strip():
            raise InputError(f"row {row} has no {column}")
    state, action, next_state = [" ".join(str(values[name]).split()) for name in COLUMNS[:3]]
    return Transition(
        state,
        action,
        next_state,
        _number(values["probability"], 0, 1, "probability", row),
        _number(values["reward"], -MOST_REWARD, MOST_REWARD, "reward", row),
        _number(values["noise"], 0, MOST_REWARD, "noise", row),
    )


def checked_rows(given: Mapping[int, Any]) -> tuple[Transition, ...]:
    """Rows that make an MDP, from unchecked ones by the numbers that the user knows them by."""
    rows = {number: transition(row, number) for number, row in given.items()}
    spellings = Counter(row.action for row in rows.values())
    usual = {name.casefold(): name for name, _ in reversed(spellings.most_common())}
    if len(usual) < len(spellings):
        rows = {n: row._replace(action=usual[row.action.casefold()]) for n, row in rows.items()}
    _check_case(rows)
    _check_sums(rows)
    return tuple(rows.values())


def _check_case(rows: Mapping[int, Transition]) -> None:
    """A slip of case would silently add a state that is terminal, or that nothing leads to."""
    whole = {row.state for row in rows.values()} & {row.next_state for row in rows.values()}
    seen = {name.casefold(): name for name in sorted(whole)}
    for number, row in rows.items():
        for name in (row.state, row.next_state):
            if name not in whole and (other := seen.setdefault(name.casefold(), name)) != name:
                reason = f"the states {name!r} and {other!r} differ only in case"
                raise InputError(f"row {number}: {reason}; spell them alike, or rename one")


def _check_sums(rows: Mapping[int, Transition]) -> None:
    groups = defaultdict(list)
    for number, row in rows.items():
        groups[row.state, row.action].append((number, row.probability))
    for (state, action), members in groups.items():
        total = sum(probability for _, probability in members)
        if abs(total - 1) > SUM_TOLERANCE:
            listed = ", ".join(str(n) for n, _ in members[:8]) + ", …" * (len(members) > 8)
            raise InputError(
                f"the probabilities of {action!r} in {state!r} sum to {total:.6g}, not 1; "
                f"mend row{'s' * (len(members) > 1)} {listed}"
            )


def state_names(rows: Sequence[Transition]) -> tuple[str, ...]:
    """States with rows in the order of their first row, and then the terminal ones."""
    return tuple(dict.fromkeys([row.state for row in rows] + [row.next_state for row in rows]))


def action_names(rows: Sequence[Transition]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(row.action for row in rows))


def start_names(rows: Sequence[Transition], start: str | Sequence[str] | None) -> list[str]:
    given = [rows[0].state] if start is None else [start] if isinstance(start, str) else start
    names = [" ".join(name.split()) for name in given]
    acting = {row.state for row in rows}
    if not names:
        raise InputError("there is no start; name at least one state", "start")
    for name in set(names) - acting:
        reason = f"no row has {name!r} as its state, so no episode can start there."
        raise InputError(reason + suggestion(name, acting), "start")
    return names


def _number(given: Any, low: float, high: float, column: str, row: int) -> float:
    if type(given) is float and low <= given <= high:
        return given
    try:
        top, is_fraction, bottom = str(given).replace("−", "-").replace("%", "/100").partition("/")
        value = float(top) / (float(bottom) if is_fraction else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if math.isnan(value):
        raise InputError(f"row {row}: the {column} {given!r:.40} is not a number")
    if not low <= value <= high:
        raise InputError(f"row {row}: the {column} should be {low:g} to {high:g}, not {value:g}")
    return value


def _read_rows(given: Any) -> tuple[Transition, ...]:
    if isinstance(given, str):
        raise InputError("only an experiment file can name a CSV file; give a list of rows here")
    if not isinstance(given, list | tuple) or not given:
        raise InputError(f"expected a list of rows with {', '.join(NEEDED_COLUMNS)}")
    if len(given) > MOST_ROWS:
        raise InputError(f"an MDP has at most {MOST_ROWS:,} rows")
    rows = checked_rows(dict(enumerate(given, 1)))
    if len(state_names(rows)) * len(action_names(rows)) > MOST_PAIRS:
        raise InputError(f"states × actions is over {MOST_PAIRS:,}; let states share action names")
    return rows


def rows_as_data(rows: Iterable[Transition]) -> list[dict[str, Any]]:
    return [dict(zip(COLUMNS if r.noise else NEEDED_COLUMNS, r, strict=False)) for r in rows]


Transitions = Annotated[
    tuple[Any, ...],
    PlainValidator(_read_rows),
    PlainSerializer(rows_as_data, when_used="unless-none"),
]
"""A tuple of `Transition`."""
