import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rlstudio.errors import InputError
from rlstudio.lab.benches import open_bench
from rlstudio.lab.datasets import drawn_over, make_dataset
from rlstudio.lab.learning import predict
from rlstudio.lab.setup import LabSetup
from rlstudio.storage.labs import example_names, read_example


def trained(name, changes=None):
    bench = open_bench(read_example(name).changed(changes or {}))
    bench.advance(bench.setup.training.updates)
    return bench


@pytest.mark.parametrize("backend", ["compiled", "torch"])
@pytest.mark.parametrize(
    ("weights", "expected"),
    [((0.5, 0.5, 0.5), (0.1841, 0.2163, 0.2241)), ((0.1, 0.9, 0.9), (0.7904, 0.0884, 0.0889))],
)
def test_the_tanh_chain_gives_the_published_derivatives(weights, expected, backend):
    names = ["layers.0.weight", "layers.1.weight", "output.weight"]
    typed = {name: [weight] for name, weight in zip(names, weights, strict=True)}
    setup = read_example("tanh-chain").changed({"model.weights": typed, "model.backend": backend})
    measures = open_bench(setup).measures()
    assert [measures[f"gradient.{name}.0"] for name in names] == pytest.approx(expected, abs=5e-5)


@given(
    st.lists(st.integers(1, 3), max_size=4),
    st.sampled_from(["sigmoid", "tanh", "softplus"]),
    st.lists(st.floats(-2, 2), min_size=1, max_size=3),
    st.integers(0, 1000),
)
def test_a_stepped_pass_matches_autograd(widths, activation, inputs, seed):
    layers = [{"units": units, "activation": activation} for units in widths]
    changes = {"model.layers": layers, "example.inputs": inputs, "seed": seed, "model.weights": {}}
    numbers = open_bench(read_example("backpropagation").changed(changes)).report().numbers
    weights = {name: torch.tensor(w, requires_grad=True) for name, w in numbers.weights.items()}
    values, sums = torch.tensor(inputs), []
    for name in [*(f"layers.{i}" for i in range(len(widths))), "output"]:
        sums.append(weights[f"{name}.weight"] @ values + weights[f"{name}.bias"])
        sums[-1].retain_grad()
        values = getattr(torch.nn.functional, activation)(sums[-1])
    ((sums[-1] - 1) ** 2 / 2).sum().backward()
    for layer, own in zip(numbers.layers, sums, strict=True):
        np.testing.assert_allclose(layer.errors[0], own.grad, atol=1e-5)
    for name, weight in weights.items():
        np.testing.assert_allclose(numbers.gradients[name], weight.grad, atol=1e-5)
        expected = (weight - 0.3 * weight.grad).detach()
        np.testing.assert_allclose(numbers.updated[name], expected, atol=1e-5)


def test_passes_learn_and_stepping_back_returns_to_the_same_numbers():
    bench = open_bench(read_example("backpropagation"))
    first = bench.measures()
    bench.advance(20 * len(bench.stages))
    assert abs(bench.measures()["output"] - 1) < 0.01 < abs(first["output"] - 1)
    while bench.position:
        bench.back()
    assert bench.measures() == first


def test_gradients_vanish_in_ten_sigmoid_layers_and_each_remedy_trains():
    bench = open_bench(read_example("vanishing-gradients"))
    plain = bench.fits["plain"]
    assert [layer.activation for layer in plain.setup.model.layers] == ["sigmoid"] * 10
    first, *_, last, _output = plain.gradient_sizes()
    assert 0 < first < 1e-6 * last
    flat = plain.dataset.targets[: plain.dataset.trained].var()
    assert all(fit.errors()[0] > 0.9 * flat for fit in bench.fits.values())

    bench.advance(bench.setup.training.updates)
    errors = {name: fit.errors()[0] / flat for name, fit in bench.fits.items()}
    assert errors.pop("plain") > 0.99
    assert list(errors) == ["relu", "batch_norm", "skip", "pretraining"]
    assert max(errors.values()) < 0.25

    boldly = {"training.learning_rate": bench.setup.training.pretraining_rate, "bench": "fit"}
    assert trained("vanishing-gradients", boldly).errors()[0] > 0.99 * flat


def test_more_units_fit_better_and_their_shares_add_up_to_the_fit():
    few, many = (trained("universal-approximation", {"model.layers.0.units": n}) for n in (1, 16))
    assert many.errors()[0] < 0.01 < 0.05 < few.errors()[0]
    report = many.report()
    np.testing.assert_allclose(report.shares.sum(0), report.fit - report.fit.mean(), atol=1e-4)


def test_a_large_network_overfits_few_points():
    found = trained("overfitting").measures()
    assert found["training_error"] < 0.25**2 / 2
    assert found["held_out_error"] > 1.3 * found["lowest_held_out_error"]


def test_depth_holds_a_zigzag_that_as_many_units_in_one_layer_cannot():
    deep, shallow = open_bench(read_example("deep-zigzag")), trained("shallow-zigzag")
    assert {sum(x.units for x in each.setup.model.layers) for each in (deep, shallow)} == {8}
    assert deep.errors()[1] < 1e-9
    assert shallow.errors()[0] > 0.1


@pytest.mark.parametrize("name", ["one-unit", "xor", "circle", "spiral"])
def test_the_classifiers_learn(name):
    assert trained(name).measures()["held_out_accuracy"] > 0.93


def test_one_unit_cannot_learn_xor():
    assert trained("xor", {"model.layers": []}).measures()["training_accuracy"] < 0.8


def test_one_identity_unit_finds_the_least_squares_line_in_the_tables_units():
    x = np.arange(1990.0, 2020)
    y = 300 * x + np.random.default_rng(0).normal(0, 400, 30)
    data = {"name": "table", "points": np.c_[x, y].tolist(), "held_out": 0}
    changes = {"data": data, "model.layers": [], "training.batch_size": 30}
    residuals = y - np.polyval(np.polyfit(x, y, 1), x)
    assert trained("least-squares", changes).errors()[0] == pytest.approx(residuals.var(), rel=1e-3)


def test_nothing_is_learned_at_or_before_a_threshold_layer():
    bench = open_bench(read_example("circle").changed({"model.layers.1.activation": "threshold"}))
    before = {name: array.copy() for name, array in bench.network.named_arrays().items()}
    bench.advance(50)
    moved = {name for name, x in bench.network.named_arrays().items() if (x != before[name]).any()}
    assert moved == {"output.weight", "output.bias"}
    assert list(bench.gradient_sizes()[:2]) == [0, 0]


def test_single_updates_equal_one_advance_and_never_touch_held_out_examples():
    setup = read_example("least-squares").changed({"training.pretraining": 20})
    singly, at_once, seen = open_bench(setup), open_bench(setup), []
    for _ in range(2 * singly.epoch):
        singly.advance()
        singly.report()
        seen += list(singly.batch)
    at_once.advance(singly.updates)
    inputs = singly.dataset.inputs
    assert (predict(singly.network, inputs) == predict(at_once.network, inputs)).all()
    assert sorted(seen) == sorted([*range(singly.dataset.trained)] * 2)


def test_divergence_is_a_result():
    bench = trained("least-squares", {"training.learning_rate": 10})
    assert bench.measures()["diverged"]
    assert bench.report().stage == "diverged"
    assert bench.updates < 100


def test_a_stroke_replaces_only_the_points_under_it():
    setup = LabSetup()
    for stroke in ([[-1, 0.5], [1, 0.5]], [[0.2, -0.5], [0, -0.5]]):
        points = drawn_over(setup.data, np.array(stroke))
        setup = setup.changed({"data.name": "drawn", "data.points": points})
    data = make_dataset(setup)
    is_under = (data.inputs[:, 0] >= 0) & (data.inputs[:, 0] <= 0.2)
    assert set(data.targets[is_under]) == {-0.5}
    assert set(data.targets[~is_under]) == {0.5}


def test_typed_weights_outlive_a_new_activation_but_not_a_new_shape():
    chain = read_example("tanh-chain")
    assert chain.changed({"model.layers.0.activation": "relu"}).model.weights
    assert not chain.changed({"model.layers.0.units": 2}).model.weights


@pytest.mark.parametrize(
    ("name", "changes", "key"),
    [
        ("circle", {"model.layers.1.kind": "convolution"}, "model.layers.1.kind"),
        ("circle", {"model.layers.1.skip": True}, "model.layers.1.skip"),
        ("circle", {"model.layers": [{"units": 2000}] * 2}, "model.layers.1.units"),
        ("least-squares", {"model.layers.0.norm": "batch"}, "model.layers.0.norm"),
        ("tanh-chain", {"model.layers.1.units": 4}, "model.layers.1.units"),
        ("tanh-chain", {"model.weights": {"output.weight": [1, 2]}}, "model.weights"),
        ("vanishing-gradients", {"training.batch_size": 1}, "training.batch_size"),
    ],
)
def test_an_impossible_setup_names_its_field(name, changes, key):
    with pytest.raises(InputError) as refused:
        read_example(name).changed(changes)
    assert refused.value.key == key


@pytest.mark.parametrize("name", example_names())
def test_every_example_is_described_and_reports(name):
    setup = read_example(name)
    assert setup.title and setup.description
    assert open_bench(setup).report().architecture == setup.architecture
