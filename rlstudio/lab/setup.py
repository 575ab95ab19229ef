"""A Lab setup: plain settings from which the data, the network and its training all follow."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rlstudio.errors import InputError
from rlstudio.experiment import keys
from rlstudio.experiment.architecture import Architecture, plan_network, shape_text
from rlstudio.experiment.features import Features
from rlstudio.experiment.model import Layer, Model
from rlstudio.experiment.setting import MOST_STEPS, Section, setting

MOST_POINTS = 100_000
MOST_PARAMETERS = 1_200_000
MOST_STEPPED_LAYERS, MOST_STEPPED_UNITS = 4, 3

Bench = Literal["fit", "steps", "remedies"]
Curve = Literal["sine", "wave", "bump", "step", "parabola", "zigzag"]
Classes = Literal["clusters", "xor", "circle", "moons", "spiral"]
Number = Annotated[float, Field(ge=-1e30, le=1e30)]


def _never(_setup: Any) -> bool:
    return False


def _trains(setup: Any) -> bool:
    return bool(setup.bench != "steps")


def _is_generated(setup: Any) -> bool:
    return not setup.data.is_own


class Data(Section):
    name: Curve | Classes | Literal["drawn", "table"] = setting(
        "sine", "Data", "A curve to fit, two classes of points to tell apart, or your own points."
    )
    count: int = setting(
        200,
        "Points",
        "How many examples there are, the held-out ones included.",
        ge=2,
        le=MOST_POINTS,
        main=True,
        when=_is_generated,
    )
    noise: float = setting(
        0.05,
        "Noise",
        "The standard deviation of the random error in each example.",
        ge=0,
        le=0.5,
        main=True,
        when=_is_generated,
    )
    held_out: float = setting(
        0.3, "Held out", "The share of examples that is never trained on.", ge=0, le=0.9, main=True
    )
    teeth: int = setting(
        4, "Teeth", "Peaks in the zigzag.", ge=1, le=64, when=lambda s: s.data.name == "zigzag"
    )
    points: tuple[tuple[Number, Number], ...] = setting(
        (), "Own points", "Pairs of x and y.", max_length=MOST_POINTS, when=_never
    )
    x_name: str = setting("x", "x axis", "The input's name.", max_length=200, when=_never)
    y_name: str = setting("y", "y axis", "The target's name.", max_length=200, when=_never)

    @property
    def is_own(self) -> bool:
        return self.name in ("drawn", "table")

    @property
    def has_classes(self) -> bool:
        return self.name in Classes.__args__  # type: ignore[attr-defined]


class Example(Section):
    """The one example that is stepped through."""

    inputs: tuple[Number, ...] = setting(
        (1.0,),
        "Inputs",
        "One to three numbers, such as 1, -0.5.",
        min_length=1,
        max_length=MOST_STEPPED_UNITS,
        main=True,
    )
    target: Number | None = setting(
        None,
        "Target",
        "What the output should be. Without one, the output itself is differentiated.",
        main=True,
    )
    biases: bool = setting(True, "Biases", "Give each unit a bias.", main=True)


class Output(Section):
    activation: Layer.model_fields["activation"].annotation = setting(  # type: ignore[valid-type]
        "identity", "Output", "What the output unit applies to its sum.", main=True
    )
    mean: float = Layer.model_fields["mean"]  # type: ignore[assignment]
    width: float = Layer.model_fields["width"]  # type: ignore[assignment]


class LabNetwork(Model):
    """A run's model settings, less those that only a world gives meaning to."""

    kind: Literal["network"] = setting("network", "Network", "Always a network.", when=_never)
    features: Features = setting(Features(), "Features", "Always the inputs.", when=_never)
    dueling: Literal[False] = setting(False, "Dueling head", "Needs actions.", when=_never)
    output: Output = setting(Output(), "Output layer", "The last unit.", when=_never)
    weights: dict[str, tuple[Number, ...]] = setting(
        {},
        "Typed weights",
        "Starting values by array, such as layers.0.weight, a unit's row after another's.",
        when=_never,
    )

    @property
    def output_layer(self) -> Layer:
        return Layer(units=1, **self.output.model_dump())


class Training(Section):
    learning_rate: float = setting(
        0.01,
        "Learning rate",
        "How far each update moves the weights.",
        symbol="α",
        ge=1e-5,
        le=10,
        log=True,
        live=True,
        main=True,
    )
    batch_size: int = setting(
        16,
        "Batch",
        "Examples in each update. With 1 the network learns from one at a time.",
        ge=1,
        le=4096,
        main=True,
        when=_trains,
    )
    updates: int = setting(
        10_000,
        "Updates",
        "Play stops after this many. Press it again to go on.",
        ge=1,
        le=MOST_STEPS,
        live=True,
        when=_trains,
    )
    pretraining: int = setting(
        0,
        "Pre-training",
        "First grow the network a layer at a time, and train each new one for this many updates.",
        unit="updates",
        ge=0,
        le=10**6,
        when=_trains,
    )
    pretraining_rate: float | None = setting(
        None,
        "Its rate",
        "The learning rate while pre-training, where it differs: one layer can take longer steps.",
        ge=1e-5,
        le=10,
        log=True,
        when=lambda s: s.bench == "remedies" or (_trains(s) and s.training.pretraining > 0),
    )


class LabSetup(Section):
    title: str = setting("", "Title", "A name for this setup.", max_length=200, live=True)
    description: str = setting("", "Description", "What to watch for.", max_length=2000, live=True)
    bench: Bench = setting(
        "fit", "Bench", "Fit data, step through one example, or compare remedies.", when=_never
    )
    seed: int = setting(0, "Seed", "The same seed repeats data and training.", ge=0, lt=2**63)
    pace: float | None = setting(
        None, "Pace", "Updates or stages a second. By default, Max.", gt=0, live=True, when=_never
    )
    data: Data = setting(Data(), "Data", "What is learned.", when=_trains)
    example: Example = setting(
        Example(), "Example", "What goes through the network.", when=lambda s: not _trains(s)
    )
    model: LabNetwork = setting(LabNetwork(), "Network", "What learns.")
    training: Training = setting(Training(), "Training", "Least squares, by backpropagation.")

    @property
    def inputs(self) -> int:
        return 1 + self.data.has_classes if _trains(self) else len(self.example.inputs)

    @property
    def architecture(self) -> Architecture:
        batch = self.training.batch_size if _trains(self) else 2
        return plan_network(self.model, (self.inputs,), 1, batch, self.model.output_layer)

    def changed(self, changes: keys.Changes) -> Self:
        """A validated copy. Typed weights go when the shapes that they were typed for do."""
        if "model.weights" in changes or not self.model.weights:
            return keys.changed(self, changes)
        untyped = keys.changed(self, {**changes, "model.weights": {}})
        return keys.changed(self, changes) if _shapes(untyped) == _shapes(self) else untyped

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.bench == "steps":
            _require_tiny(self.model.layers)
        if self.bench == "remedies" and not self.model.layers:
            raise InputError("the remedies change hidden layers; keep at least one", "model.layers")
        if self.bench == "remedies" and self.training.batch_size < 2:
            reason = "one remedy is batch normalisation, which needs batches of 2 or more"
            raise InputError(reason, "training.batch_size")
        architecture, shapes = self.architecture, _shapes(self)
        if architecture.parameters > MOST_PARAMETERS:
            sizes = [plan.parameters for plan in architecture.layers[:-1]]
            reason = f"{architecture.parameters:,} parameters are more than the Lab's"
            key = f"model.layers.{sizes.index(max(sizes))}.units"
            raise InputError(f"{reason} {MOST_PARAMETERS:,}; use fewer units", key)
        for name, values in self.model.weights.items():
            if name not in shapes:
                reason = f"there is no array {name!r}; choose from {', '.join(shapes)}"
                raise InputError(reason, "model.weights")
            if len(values) != math.prod(shapes[name]):
                reason = f"{name} takes {shape_text(shapes[name])} numbers, not {len(values)}"
                raise InputError(reason, "model.weights")
        return self


def _shapes(setup: LabSetup) -> dict[str, tuple[int, ...]]:
    return {
        name: shape for plan in setup.architecture.layers for name, shape in plan.arrays.items()
    }


def _require_tiny(layers: tuple[Layer, ...]) -> None:
    if len(layers) > MOST_STEPPED_LAYERS:
        reason = f"the numbers of up to {MOST_STEPPED_LAYERS} hidden layers fit here"
        raise InputError(f"{reason}; use Fit for more", "model.layers")
    for index, layer in enumerate(layers):
        if layer.units > MOST_STEPPED_UNITS:
            reason = f"the numbers of up to {MOST_STEPPED_UNITS} units a layer fit here"
            raise InputError(f"{reason}; use Fit for more", f"model.layers.{index}.units")
        for name in ("norm", "dropout", "skip"):
            if getattr(layer, name) != Layer.model_fields[name].default:
                reason = "only plain layers are stepped through; use Fit for this"
                raise InputError(reason, f"model.layers.{index}.{name}")
