"""Gets the engine ready in the worker, and tells the window how that is going."""

import functools
import threading
import weakref
from typing import Any

from rlstudio.experiment.experiment import Experiment

_compiled: list[str] = []
unwanted: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
"""Threads that are to end, rather than compile any more."""


class Abandoned(BaseException):
    """Ends an unwanted thread. Not an Exception, which numba takes for a failed compilation."""


def prepare(experiment: Experiment) -> None:
    """Compile or load all that this experiment calls, so that no view has to in mid-frame."""
    _listen()
    from rlstudio.engine.warm import warm_up

    try:
        warm_up(experiment)
    finally:
        _compiled.clear()


def progress() -> str:
    if count := len(_compiled):
        return f"Compiling for this computer, which happens only once: {count} routines so far"
    return ""


@functools.cache
def _listen() -> None:
    import numba  # noqa: F401  before its modules, since another thread may be loading it
    from numba.core import event

    class Counter(event.Listener):
        def on_start(self, _event: Any) -> None:
            if threading.current_thread() in unwanted:
                raise Abandoned

        def on_end(self, ended: Any) -> None:
            _compiled.append(ended.kind)

    event.register("numba:compile", Counter())
