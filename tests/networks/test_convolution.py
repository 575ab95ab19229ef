"""Compiled convolutions and dueling heads against torch's autograd, on drawn shapes."""

import math
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch.nn import functional

from rlstudio.experiment.model import Layer, Model
from rlstudio.models.compiled import lit as wiring
from rlstudio.models.network import make_network
from rlstudio.models.rows import Inputs, Rows

ACTIVATIONS = {"relu": torch.relu, "tanh": torch.tanh, "identity": torch.clone}
ACTIVATIONS["sigmoid"] = torch.sigmoid
activations, PADDINGS = st.sampled_from(["relu", *ACTIVATIONS]), st.integers(0, 2)


def filters(units, kernel, stride=1, padding=0, activation="relu"):
    shape = {"kernel": kernel, "stride": stride, "padding": padding}
    return Layer(kind="convolution", units=units, activation=activation, **shape)


@st.composite
def pictures_and_layers(draw, plain=False):
    """`plain`: the first convolution can skip dark places."""
    shape = draw(st.tuples(st.integers(1, 5), st.integers(1, 14), st.integers(1, 14)))
    shape = (2 * shape[0], 2 * shape[1], 4 * shape[2]) if plain else shape
    side, layers = min(shape[1:]), []
    for index in range(draw(st.integers(int(plain), 3))):
        is_plain = plain and (index == 0 or draw(st.booleans()))
        padding, activation = (0, "relu") if is_plain else draw(st.tuples(PADDINGS, activations))
        stride = draw(st.integers(1, 4))
        kernel = draw(st.integers(1, min(side + 2 * padding, 6)))
        layers.append(filters(draw(st.integers(1, 70)), kernel, stride, padding, activation))
        side = (side + 2 * padding - kernel) // stride + 1
    dense = st.builds(Layer, units=st.integers(1, 140), activation=activations)
    return shape, layers + draw(st.lists(dense, max_size=2))


def passes(twin, layers, x, atoms):
    """Each layer's sums and outputs."""
    found = []
    for i, layer in enumerate(layers):
        weight, bias = twin[f"layers.{i}.weight"], twin[f"layers.{i}.bias"]
        if layer.kind == "convolution":
            sums = functional.conv2d(x, weight, bias, layer.stride, layer.padding)
        else:
            sums = functional.linear(x.flatten(1), weight, bias)
        x = ACTIVATIONS[layer.activation](sums)
        found.append((sums, x))
    q = functional.linear(x.flatten(1), twin["output.weight"], twin["output.bias"])
    if atoms:
        v = functional.linear(x.flatten(1), twin["output.value.weight"], twin["output.value.bias"])
        a = q.view(len(q), -1, atoms)
        q = (v[:, None] + a - a.mean(1, keepdim=True)).flatten(1)
    return [*found, (q, q)]


def assert_close(found, wanted):
    wanted = wanted.detach().numpy()
    np.testing.assert_allclose(found, wanted, atol=3e-5 * max(np.abs(wanted).max(), 0.1))


def pictures(random, shape, lit):
    return random.integers(256, size=shape) * (random.random(shape) < lit)


def check(backend, shape, layers, actions, atoms, batch, lit=1.0):
    """`atoms` is 0 for a plain head. `lit` is the share of pixels that are not black."""
    size, outputs = math.prod(shape), actions * max(atoms, 1)
    inputs = Inputs(size, size, size, dense=True, unchanged=True, shape=shape)
    model = Model(layers=layers, dueling=bool(atoms), backend=backend, optimizer="sgd")
    network = make_network(model, inputs, outputs, batch, 0, atoms=max(atoms, 1))
    random = np.random.default_rng(0)
    for count in (batch, (batch + 1) // 2):
        arrays = network.named_arrays()
        twin = {name: torch.tensor(a).double().requires_grad_() for name, a in arrays.items()}
        rows = Rows(count, inputs, outputs)
        rows.amounts[:] = pictures(random, rows.amounts.shape, lit)
        rows.gradient[:] = random.normal(size=rows.gradient.shape) / count
        pixels = torch.tensor(rows.amounts).double().requires_grad_()
        wanted = passes(twin, layers, pixels.view(-1, *shape) / 255, atoms)
        for sums, _ in wanted:
            sums.retain_grad()
        wanted[-1][1].backward(torch.tensor(rows.gradient))

        inside = network.look_inside(rows, rows.gradient)
        assert_close(inside.input_gradient * 255, pixels.grad * 255)
        for layer, (sums, outputs_wanted) in zip(inside.layers, wanted, strict=True):
            assert_close(layer.outputs, outputs_wanted)
            assert_close(layer.errors, sums.grad)
        network.frozen().evaluate(rows)
        assert_close(rows.values, wanted[-1][1])
        network.forward(rows)
        assert_close(rows.values, wanted[-1][1])
        network.descend(rows, 0.01)
        gradients, arrays = network.gradients(), network.named_arrays()
        for name, tensor in twin.items():
            assert_close(gradients[name], tensor.grad)
            assert_close(arrays[name], tensor - 0.01 * tensor.grad)


@settings(max_examples=120)
@given(pictures_and_layers(), st.integers(1, 12), st.integers(0, 7), st.integers(1, 9))
@example(((4, 40, 40), [filters(16, 4, 2), filters(32, 3, 2), Layer(units=128)]), 6, 1, 3)
@example(((2, 3, 3), [filters(512, 2), filters(128, 3, 1, 1)]), 3, 0, 70)
def test_compiled_passes_match_autograd(network, actions, atoms, batch):
    check("compiled", *network, actions, atoms, batch)


@settings(max_examples=60)
@given(pictures_and_layers(plain=True), st.integers(1, 9), st.sampled_from([0, 0.01, 0.022]))
@example(((4, 40, 40), [filters(16, 4, 2), filters(32, 3, 2), Layer(units=144)]), 5, 0.007)
@example(((2, 4, 4), [filters(512, 2), filters(20, 2), filters(3, 1)]), 9, 0.01)
def test_passes_over_nearly_black_pictures_match_autograd(network, batch, lit):
    check("compiled", *network, 3, 1, batch, lit)


@settings(max_examples=60)
@given(pictures_and_layers(plain=True), st.integers(1, 9), st.sampled_from([0, 0.01, 0.022]))
def test_skipping_the_dark_changes_no_value(network, batch, lit):
    (shape, layers), size, found = network, math.prod(network[0]), []
    inputs = Inputs(size, size, size, dense=True, unchanged=True, shape=shape)
    for most_terms in (wiring.MOST_TERMS, 0):
        with mock.patch.object(wiring, "MOST_TERMS", most_terms):
            network = make_network(Model(layers=layers), inputs, 3, batch, 0)
        random, values, gradients = np.random.default_rng(0), [], []
        for count in (batch, (batch + 1) // 2, batch):
            rows, fewer = Rows(count, inputs, 3), Rows(max(count - 1, 1), inputs, 3)
            rows.amounts[:] = pictures(random, rows.amounts.shape, lit)
            fewer.gradient[:] = random.normal(size=fewer.gradient.shape)
            network.forward(rows)
            network.descend(fewer, 0.0)
            values.append(rows.values)
            gradients += [each.copy() for each in network.gradients().values()]
        found.append((values, gradients))
    np.testing.assert_equal(found[0][0], found[1][0])
    for skipping, tiled in zip(found[0][1], found[1][1], strict=True):
        assert_close(skipping, torch.tensor(tiled))


@pytest.mark.parametrize("atoms", [1, 5])
def test_a_dueling_head_on_torch_has_a_value_for_each_atom(atoms):
    check("torch", (2, 5, 4), [filters(3, 2), Layer(units=9)], 4, atoms, 6)


def test_a_rows_values_do_not_depend_on_the_rows_beside_it():
    layers = [filters(20, 3, 1, 1), filters(8, 3, 2), Layer(units=200), Layer(units=64)]
    inputs = Inputs(98, 98, 98, dense=True, unchanged=True, shape=(2, 7, 7))
    network = make_network(Model(layers=layers, dueling=True), inputs, 3, 1, 0)
    many, one = Rows(135, inputs, 3), Rows(1, inputs, 3)
    many.amounts[:] = np.random.default_rng(0).integers(256, size=many.amounts.shape)
    network.evaluate(many)
    for amounts, values in zip(many.amounts, many.values, strict=True):
        one.amounts[0] = amounts
        network.evaluate(one)
        np.testing.assert_equal(one.values[0], values)
