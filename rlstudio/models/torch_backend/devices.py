"""Where torch computes, and how."""

import contextlib
from collections.abc import Iterator

import torch

from rlstudio.errors import InputError

_ALL_THREADS = torch.get_num_threads()
_LEAST_PRODUCTS_FOR_THREADS = 1_000_000


def find_device(name: str) -> torch.device:
    if name == "cuda":
        if not torch.cuda.is_available():
            cause = "finds no NVIDIA GPU" if torch.version.cuda else "was built without CUDA"
            raise InputError(f"the torch installed here {cause}; choose cpu", "model.device")
        torch.backends.cudnn.deterministic = True
    if name == "mps" and not torch.backends.mps.is_available():
        raise InputError("torch finds no Apple GPU here; choose cpu", "model.device")
    return torch.device(name)


def threads_for(products: int) -> int:
    """A network that does few multiplications for an example is quicker on one thread."""
    return _ALL_THREADS if products >= _LEAST_PRODUCTS_FOR_THREADS else 1


@contextlib.contextmanager
def computing(threads: int, with_gradients: bool) -> Iterator[None]:
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    # x86 is many times slower on the tiny floats that an optimiser's averages decay to.
    torch.set_flush_denormal(True)
    try:
        with torch.set_grad_enabled(with_gradients):
            yield
    finally:
        torch.set_flush_denormal(False)
