"""The forms of torch's objects. Only a learner that has imported torch gets here."""

import importlib
from typing import Any

import numpy as np

from rlstudio.methods.own.keeping.forms import Form, NotKeptError, Parts, form_of, value

_HOMES = ("torch.nn.", "torch.optim.", "torch.distributions.")
_IN_A_GRAPH = "a tensor that waits for backward()"


class Tensors:
    """For one packing. Tensors that share their memory go on sharing it."""

    def __init__(self) -> None:
        self.torch: Any = importlib.import_module("torch")  # waits, if a thread is loading it
        self._memories: dict[tuple[Any, int, int], np.ndarray] = {}
        self._storages: dict[int, Any] = {}

    def form_of(self, kind: type) -> Form | None:
        torch = self.torch
        if kind in (torch.Tensor, torch.nn.Parameter):
            return Form(self._parts, lambda kind: kind(torch.empty(0)), self._fill)
        if kind is torch.device:
            return value(lambda device: (str(device),))
        if kind is torch.dtype:
            return value(lambda x: (str(x).removeprefix("torch."),), self._dtype)
        if kind is torch.Size:
            return value(lambda size: (tuple(size),))
        if kind is torch.Generator:
            return Form(lambda x: (x.get_state(),), lambda kind: kind(), kind.set_state)
        if issubclass(kind, torch.optim.Optimizer):
            # A scheduler puts a wrapper in `step`, which only serves its warnings.
            return form_of(kind, lambda name: name != "step")
        return None

    def is_harmless(self, thing: Any) -> bool:
        """Whether a stored run may name this class or function of torch's."""
        torch, name = self.torch, getattr(thing, "__name__", "")
        if not isinstance(thing, type):
            is_listed = name in ("relu", "tanh", "sigmoid", "zeros", "ones")
            home = torch if is_listed else torch.nn.functional
            return thing in (vars(home).get(name), vars(torch.nn.functional).get(name)) and (
                is_listed or str(thing.__module__).startswith(("torch.nn.", "torch._C._nn"))
            )
        plain = (torch.Tensor, torch.nn.Parameter, torch.device, torch.dtype, torch.Size)
        bases = (torch.nn.Module, torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler)
        is_part = issubclass(thing, (*bases, torch.distributions.Distribution))
        return thing in (*plain, torch.Generator) or (
            is_part and thing.__module__.startswith(_HOMES)
        )

    def _dtype(self, _kind: type, name: str) -> Any:
        if not isinstance(found := vars(self.torch).get(name), self.torch.dtype):
            raise ValueError(f"torch has no type {name}")
        return found

    def _parts(self, tensor: Any) -> Parts:
        is_leaf = tensor.grad_fn is None
        if not is_leaf and not _is_spent(tensor.grad_fn):
            raise NotKeptError(tensor, _IN_A_GRAPH, is_passing=True)
        if tensor.layout is not self.torch.strided:
            raise NotKeptError(tensor, "a sparse tensor")
        storage = tensor.untyped_storage()
        # The result of a sum may lie at the start of memory that holds anything.
        size = storage.nbytes() if tensor.dim() or tensor.storage_offset() else tensor.itemsize
        key = tensor.device, storage.data_ptr(), size
        if (memory := self._memories.get(key)) is None:
            whole = tensor.new_empty(0, dtype=self.torch.uint8).set_(storage)
            self._memories[key] = memory = whole[:size].cpu().numpy().copy()
        place = tensor.storage_offset(), tuple(tensor.shape), tensor.stride()
        learns = is_leaf and tensor.requires_grad
        kind = str(tensor.dtype).removeprefix("torch."), str(tensor.device)
        return memory, *kind, *place, learns, tensor.grad if learns else None

    def _fill(self, shell: Any, memory: np.ndarray, dtype: str, device: str, *rest: Any) -> None:
        torch, (offset, shape, strides, learns, gradient) = self.torch, rest
        if id(memory) not in self._storages:
            # In torch's own memory, whose alignment can decide how its sums round.
            whole = torch.tensor(memory, dtype=torch.uint8, device=device)
            self._storages[id(memory)] = whole.untyped_storage(), memory
        flat = torch.empty(0, dtype=self._dtype(type, dtype), device=device)
        flat.set_(self._storages[id(memory)][0])
        shell.requires_grad = False
        shell.data = flat.as_strided(shape, strides, offset)
        shell.requires_grad, shell.grad = learns, gradient


def _is_spent(node: Any) -> bool:
    """Whether backward() has been through this graph, so that only the tensor's value is left."""
    seen, left = set(), [node]
    while left:
        if (node := left.pop()) is not None and node not in seen:
            seen.add(node)
            try:
                for name in dir(node):
                    if name.startswith("_saved_"):
                        getattr(node, name)
            except RuntimeError:
                return True
            left += [earlier for earlier, _ in node.next_functions]
    return False
