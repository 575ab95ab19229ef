"""Puts one stage of a pass into words, with the numbers that the network recorded."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rlstudio.wording import number

if TYPE_CHECKING:
    from rlstudio.lab.stepping import StepsReport

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def sub(*numbers: int) -> str:
    return "".join(map(str, numbers)).translate(_SUBSCRIPTS)


def figure(value: float) -> str:
    return number(float(value), 4)


def unit_name(report: StepsReport, column: int, unit: int) -> str:
    """Column 0 is the inputs."""
    layers = report.architecture.layers
    if column == len(layers):
        return "y"
    index = [unit + 1] * (layers[column].takes[0] > 1)
    return f"h{sub(column, *index)}" if column else f"x{sub(*index)}"


def weight_name(report: StepsReport, layer: int) -> str:
    """Weights have names of their own only in a chain."""
    is_chain = all(plan.takes == (1,) for plan in report.architecture.layers)
    return f"w{sub(layer + 1)}" if is_chain else "w"


def fed_to(report: StepsReport, layer: int) -> list[float]:
    given = report.numbers.layers[layer - 1].outputs[0] if layer else report.setup.example.inputs
    return [float(value) for value in given]


def differentiated(report: StepsReport) -> str:
    return "y" if report.setup.example.target is None else "L"


def narrate(report: StepsReport) -> tuple[str, list[str]]:
    """A heading, and the lines of arithmetic under it."""
    kind, layer = report.stage
    name = "the output" if layer == len(report.architecture.layers) - 1 else f"layer {layer + 1}"
    if kind == "forward":
        return f"Forward to {name}: weigh, add up, activate", _forward(report, layer)
    if kind == "backward":
        heading = f"Back to {name}: δ = ∂{differentiated(report)}/∂sum, by the chain rule"
        return heading, _backward(report, layer)
    if kind == "loss":
        return _loss(report)
    if kind == "update":
        return "Update: each weight moves against its gradient", _update(report)
    inputs = (f"{unit_name(report, 0, i)} = {figure(x)}" for i, x in enumerate(fed_to(report, 0)))
    return "The example goes in", [",   ".join(inputs), "Press Step. Click a weight to change it."]


def _times(*factors: float) -> str:
    return " × ".join(f"({figure(x)})" if x < 0 else figure(x) for x in factors)


def _forward(report: StepsReport, index: int) -> list[str]:
    layer, weights, lines = report.numbers.layers[index], report.numbers.weights, []
    activation = layer.plan.settings.activation
    function = "" if activation == "identity" else activation
    for unit, own in enumerate(weights[f"{layer.plan.name}.weight"]):
        terms = [_times(w, x) for w, x in zip(own, fed_to(report, index), strict=True)]
        terms += [_times(weights[f"{layer.plan.name}.bias"][unit])] * report.setup.example.biases
        sums = [" + ".join(terms), *[figure(layer.sums[0, unit])] * bool(function)]
        steps = [f"{function}({each})" if function else each for each in sums]
        name = unit_name(report, index + 1, unit)
        lines.append(" = ".join([name, *steps, figure(layer.outputs[0, unit])]))
    return lines


def _loss(report: StepsReport) -> tuple[str, list[str]]:
    y, target = report.numbers.output, report.setup.example.target
    if target is None:
        return "How does y change with each weight?", [f"y = {figure(y)}", "Start from ∂y/∂y = 1."]
    gap = f"{figure(y)} − {_times(target)}"
    return "The loss: half the squared error", [
        f"L = ½ ({gap})² = {figure((y - target) * (y - target) / 2)}",
        f"∂L/∂y = {gap} = {figure(y - target)}",
    ]


def _backward(report: StepsReport, index: int) -> list[str]:
    numbers, target, lines = report.numbers, report.setup.example.target, []
    layer, top = numbers.layers[index], f"∂{differentiated(report)}/∂{weight_name(report, index)}"
    assert layer.errors is not None
    for unit, error in enumerate(layer.errors[0]):
        if layer is numbers.layers[-1]:
            arriving = [_times(1 if target is None else numbers.output - target)]
        else:
            after = numbers.layers[index + 1]
            out = numbers.weights[f"{after.plan.name}.weight"][:, unit]
            arriving = [_times(w, e) for w, e in zip(out, after.errors[0], strict=True)]  # type: ignore[index]
        total = f"({' + '.join(arriving)})" if len(arriving) > 1 else arriving[0]
        slope = f"slope {_times(layer.slopes[0, unit])}"
        lines.append(
            f"δ at {unit_name(report, index + 1, unit)} = {total} × {slope} = {figure(error)}"
        )
    first = numbers.gradients[f"{layer.plan.name}.weight"][0, 0]
    worked = f"{_times(layer.errors[0, 0], fed_to(report, index)[0])} = {figure(first)}"
    rest = ", and so for each weight" * (layer.plan.parameters > 2)
    return [*lines, f"{top} = δ × {unit_name(report, index, 0)} = {worked}{rest}"]


def _update(report: StepsReport) -> list[str]:
    numbers, model, name = report.numbers, report.setup.model, "output.weight"
    old, new, gradient = (
        each[name][0, 0] for each in (numbers.weights, numbers.updated, numbers.gradients)
    )
    if model.optimizer != "sgd" or model.max_gradient_norm:
        return [f"The optimiser, given {figure(gradient)}, moves w: {figure(old)} → {figure(new)}."]
    worked = f"{figure(old)} − {_times(report.rate, gradient)} = {figure(new)}"
    return [
        f"w ← w − α × ∂L/∂w = {worked}, and so for each weight",
        "Step again for the next pass.",
    ]
