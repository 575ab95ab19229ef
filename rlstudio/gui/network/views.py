"""Train's two tabs on a network: the diagram, and what it makes of pixels."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QStackedLayout

from rlstudio.experiment.architecture import shape_text
from rlstudio.gui.document import Document
from rlstudio.gui.network.diagram import Diagram
from rlstudio.gui.network.drawing import image_of, relative
from rlstudio.gui.network.editing import summary
from rlstudio.gui.network.painting import Picture
from rlstudio.gui.network.sheet import MOST_TILES, Plate, Sheet, tiled, weight_plates
from rlstudio.gui.theme import XS, theme
from rlstudio.gui.view import View
from rlstudio.gui.widgets.basics import ElidedLabel, column, describe, row
from rlstudio.gui.widgets.choices import Dropdown, Segmented

if TYPE_CHECKING:
    from rlstudio.engine.run import Run
    from rlstudio.engine.snapshot import Snapshot
    from rlstudio.models.inspection import LayerHealth, Response
    from rlstudio.models.layered import Network

HEALTH_SECONDS = 0.5
HEALTH_SHARE = 0.02
"""Of the training thread's time."""


def _network(snapshot: Snapshot) -> Network | None:
    model = snapshot.agent.model
    return model if hasattr(model, "architecture") else None  # type: ignore[return-value]


class NetworkView(View):
    title = "Network"
    help = (
        "Lines are weights and discs are outputs now: blue is positive, orange negative. "
        "A square holds all the units of a wide layer. Point at a unit to see what it responds to."
    )
    most_per_second = 15

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.diagram, self.sheet = Diagram(document, self._response), Sheet("Weights")
        self.mode = Segmented({"diagram": "Diagram", "weights": "Weights"}, tabs=True)
        self.mode.chosen.connect(self._switch)
        self.summary = ElidedLabel(role="caption")
        self.health: list[LayerHealth] = []
        self._snapshot: Snapshot | None = None
        self._health_due = 0.0
        self._pages = QStackedLayout()
        self._pages.addWidget(self.diagram)
        self._pages.addWidget(self.sheet)
        layout = column(self._pages, row(self.summary, None, self.mode), spacing=XS)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        document.run_changed.connect(self._forget_health)

    @classmethod
    def applies(cls, snapshot: Snapshot) -> bool:
        return _network(snapshot) is not None

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._draw()
        if not self.document.playing or time.perf_counter() >= self._health_due:
            self._health_due = time.perf_counter() + HEALTH_SECONDS
            self.ask(_timed_health, self._take_health)

    def _draw(self) -> None:
        from rlstudio.models.inspection import columns

        if not (snapshot := self._snapshot) or not (network := _network(snapshot)):
            return
        self.summary.setText(summary(network.architecture))
        if self.mode.value == "weights":
            self.sheet.show_plates(weight_plates(network.architecture, network.named_arrays()))
            return
        layout = snapshot.layout
        is_raw = not layout.states and network.inputs.features == len(layout.dimension_names)
        picture = Picture(
            columns(network, snapshot.agent.encoded(snapshot.observation[None])),
            layout.dimension_names if is_raw else (),
            layout.action_names if network.outputs == layout.actions else ("value",),
            snapshot.model_details.get("gradient_sizes"),
            self.health,
        )
        self.diagram.show_picture(picture)

    def _switch(self, mode: str) -> None:
        self._pages.setCurrentIndex(mode == "weights")
        self._draw()

    def _forget_health(self) -> None:
        self.health, self._health_due = [], 0.0

    def _take_health(self, answer: tuple[list[LayerHealth], float]) -> None:
        self.health, seconds = answer
        self._health_due = max(self._health_due, time.perf_counter() + seconds / HEALTH_SHARE)
        if picture := self.diagram.picture:
            self.diagram.show_picture(picture._replace(health=self.health))

    def _response(self, layer: int, unit: int) -> Response:
        from rlstudio.engine.inside import unit_response

        shown = self._snapshot
        assert shown
        return unit_response(shown.agent, shown.layout, shown.observation, layer, unit)


def _timed_health(run: Run) -> tuple[list[LayerHealth], float]:
    from rlstudio.engine.inside import network_health

    started = time.thread_time()
    return network_health(run), time.thread_time() - started


class VisionView(View):
    title = "Vision"
    help = (
        "What the network is given, the pixels that sway its best action most, and one "
        "convolution's filters with what each finds in the picture."
    )
    most_per_second = 10

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.sheet, self.layer = Sheet("Saliency, filters and feature maps"), Dropdown({})
        describe(self.layer, "Layer", "Whose filters and feature maps are shown.")
        self.layer.chosen.connect(self._choose)
        self._options: dict[str, str] = {}
        layout = column(self.sheet, row(None, self.layer), spacing=XS)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    @classmethod
    def applies(cls, snapshot: Snapshot) -> bool:
        network = _network(snapshot)
        return network is not None and bool(network.inputs.shape)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if not (network := _network(snapshot)) or not network.inputs.shape:
            return
        plans = network.architecture.layers
        options = {str(i): f"Layer {i + 1}" for i, plan in enumerate(plans) if len(plan.gives) > 1}
        if options != self._options:
            self._options = options
            self.layer.set_options(options)
        self.layer.setVisible(len(options) > 1)
        frames = snapshot.observation.reshape(network.inputs.shape)
        inside = network.look_inside(frames)
        best = int(inside.layers[-1].outputs[0].argmax())
        action = snapshot.layout.action_names[best]
        saliency = relative(network.saliency(frames, best)[0].max(axis=0))
        grey = frames[-1, :, :, None].repeat(3, axis=2)
        index = int(self.layer.value or 0)
        weights = network.named_arrays()[f"{plans[index].name}.weight"][:MOST_TILES]
        # A first layer's filter is shown on the newest frame, and a deeper one's channels summed.
        weights = weights[:, -1] if options and not index else weights
        weights = weights.sum(axis=1) if index else weights
        if not options:
            weights = weights.reshape(-1, *frames.shape)[:, -1]
        across = int(np.ceil(np.sqrt(len(weights))))
        plates = [
            Plate(f"Input · {shape_text(frames.shape)}", image_of(grey)),
            Plate(
                f"Saliency of {action}", image_of(0.75 * theme().sequential(saliency) + grey / 4)
            ),
            Plate("Filters" if options else "First weights", tiled(relative(weights), across)),
        ]
        if options:
            maps = inside.layers[index].outputs[0, :MOST_TILES]
            caption = f"Feature maps · {shape_text(plans[index].gives)}"
            plates.append(Plate(caption, tiled(relative(maps), across)))
        self.sheet.show_plates(plates)

    def _choose(self) -> None:
        if self.document.snapshot:
            self.show_snapshot(self.document.snapshot)
