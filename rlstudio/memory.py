"""Refuses what cannot fit, before anything is allocated."""

import psutil

from rlstudio.errors import InputError

# The rest is for copies: checkpoints, saving and the window.
USABLE_SHARE = 0.25
MOST_BYTES = 8 * 2**30


def require_memory(size: float, what: str, key: str, remedy: str) -> None:
    limit = min(MOST_BYTES, psutil.virtual_memory().total * USABLE_SHARE)
    if size > limit:
        reason = (
            f"{what} would take {size / 1e9:,.3g} GB, and the limit here is {limit / 1e9:.1f} GB"
        )
        raise InputError(f"{reason}; {remedy}", key)
