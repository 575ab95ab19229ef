"""The grid editor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QWidget

from rlstudio.experiment.changes import last_change, redrawn
from rlstudio.experiment.environment import Environment
from rlstudio.experiment.grid import MOST_CELLS, MOST_REWARD, MOVES, Grid
from rlstudio.gui.editors.brushes import TOOLS, Brush, moves_along, sample, stroked
from rlstudio.gui.editors.draft import DraftEditor
from rlstudio.gui.editors.grid_canvas import GridCanvas
from rlstudio.gui.scenes.picture import Picture
from rlstudio.gui.scenes.picture_source import outruns_the_eye
from rlstudio.gui.scenes.sprites import Look, sprite
from rlstudio.gui.session.document import Document
from rlstudio.gui.style.drawing import to_image
from rlstudio.gui.style.theme import XS, theme, themes
from rlstudio.gui.style.widgets.basics import ElidedLabel, Label, Toggle, column, describe, row
from rlstudio.gui.style.widgets.choices import Dropdown
from rlstudio.gui.style.widgets.number import NumberField

if TYPE_CHECKING:
    from rlstudio.engine.snapshot import Snapshot

TRACK_TOOLS = ("wall", "floor", "start", "goal", "reward")
USUAL_REWARDS = {"goal": 1.0, "reward": -1.0, "cliff": -100.0}


class GridEditor(DraftEditor[Grid]):
    title = "Edit"
    help = "Draw the grid, even while the agent learns in it."
    most_per_second = 12

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.canvas = GridCanvas()
        self.tool = "wall"
        self.tools = {name: Toggle(title, tip) for name, (title, tip) in TOOLS.items()}
        self.reward = NumberField(optional=True)
        self.wind = Dropdown({str(cells): str(cells) for cells in range(1, 10)})
        self.wind_to = Dropdown({way: way for way in MOVES})
        self.rows, self.columns = NumberField(whole=True), NumberField(whole=True)
        self.slip = NumberField()
        self.stage = Label(role="small")
        self.hint = ElidedLabel(role="caption")
        self._since = 0
        """The step from which the map on the screen holds."""
        self._before = np.zeros((0, len(MOVES)), bool)
        self._rewards: dict[str, float | None] = dict(USUAL_REWARDS)
        self._options = {
            "reward": _line("Pays", self.reward),
            "wind": _line("Blows", self.wind, self.wind_to),
        }
        self._shape = [
            _line("Size", self.rows, Label("×", "small"), self.columns),
            _line("Slip", self.slip),
        ]
        palette = QGridLayout()
        palette.setSpacing(2)
        for at, (name, button) in enumerate(self.tools.items()):
            button.clicked.connect(lambda _=False, name=name: self.choose(name))
            palette.addWidget(button, *divmod(at, 2))
        self._panel = QWidget()
        below = *self._options.values(), None, *self._shape, row(self.solve, self.learn, spacing=XS)
        self._panel.setLayout(column(palette, *below, spacing=XS))
        board = column(self.stage, self.canvas, self.hint, self.complaint, spacing=2)
        board.setStretch(1, 1)
        self.setLayout(row(self._panel, board))
        fields = {
            self.reward: "Reward",
            self.rows: "Rows",
            self.columns: "Columns",
            self.slip: "Slip",
        }
        for field, name in fields.items():
            describe(field, name)
            field.rejected.connect(self.complain)
        describe(self.wind, "Wind", "How many cells the wind carries the agent.")
        describe(self.wind_to, "Wind direction")
        self.wind.setMinimumContentsLength(1)
        self.wind_to.setMinimumContentsLength(3)
        self.reward.committed.connect(self._keep_reward)
        self.rows.committed.connect(self._resize)
        self.columns.committed.connect(self._resize)
        self.slip.committed.connect(self._set_slip)
        self.canvas.drawn.connect(self._draw)
        themes.changed.connect(self._restyle)
        self._restyle()
        self.choose(self.tool)
        self.follow()

    @classmethod
    def applies(cls, snapshot: Snapshot) -> bool:
        world = snapshot.experiment.environment
        takes_policy = "policy" in snapshot.experiment.rule.uses
        if world.entry.scene == "racetrack":
            return True
        return world.entry.scene == "grid" and (world.map is not None or takes_policy)

    def choose(self, tool: str) -> None:
        self.tool = tool
        for name, button in self.tools.items():
            button.setChecked(name == tool)
        self._options["reward"].setVisible(tool in self._rewards)
        self._options["wind"].setVisible(tool == "wind")
        self.reward.set_value(self._rewards.get(tool))
        self.hint.setText(TOOLS[tool][1])

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if not self.canvas.path and self._since != self._map_step():
            self.reread()
        picture = Picture.of_snapshot(snapshot).but(layers={"actions": False})
        is_blur = self.document.playing and outruns_the_eye(self.document.speed)
        self.canvas.show_picture(picture.but(pose=None) if is_blur else picture)
        if not self.canvas.path:
            self.canvas.scene.draft = self.draft
            if not self.document.preparing:
                self.canvas.scene.drawn_policy = None

    def read(self, environment: Environment) -> Grid | None:
        self._since = self._map_step()
        return environment.at(self._since).grid

    def _map_step(self) -> int:
        """Of scheduled maps, the one to draw on is the one in force."""
        document = self.document
        steps = document.snapshot.steps if document.snapshot else 0
        return last_change(document.experiment.environment, steps, "map")

    def changes(self, draft: Grid) -> dict[str, Any]:
        experiment = self.document.experiment
        changes = redrawn(experiment.environment, self._since, draft)
        policy, (rows, columns) = experiment.learner.policy, draft.shape
        if isinstance(policy, dict) and self.playable and draft.shape != self.playable.shape:
            names = {f"{r},{c}" for r in range(rows) for c in range(columns)}
            left = {name: moves for name, moves in policy.items() if name in names or "*" in name}
            changes["learner.policy"] = left or "random"
        return changes

    def show_draft(self) -> None:
        experiment = self.document.experiment
        is_own, takes_policy = (
            experiment.environment.map is not None,
            "policy" in experiment.rule.uses,
        )
        world = experiment.environment
        is_track = world.entry.scene == "racetrack"
        for name, button in self.tools.items():
            button.setEnabled(takes_policy and not is_track if name == "policy" else is_own)
            button.setVisible(name in TRACK_TOOLS or not is_track)
        since = f"from step {self._since:,}" if self._since else "from the start"
        self.stage.setText(f"The map {since}. Others are under Scheduled changes.")
        self.stage.setVisible(any("map" in change for change in world.changes or ()))
        if not takes_policy:
            describe(self.tools["policy"], "Policy", "Choose a rule that evaluates a given policy.")
        else:
            describe(self.tools["policy"], *TOOLS["policy"])
        if not self.tools[self.tool].isEnabled() or self.tools[self.tool].isHidden():
            self.choose("wall" if is_own else "policy")
        for line in self._shape:
            line.setVisible(is_own)
        self._shape[1].setVisible(is_own and not is_track)
        shown = (*self.draft.shape, experiment.environment.slip)
        for field, value in zip((self.rows, self.columns, self.slip), shown, strict=True):
            field.set_value(value)
        if self.canvas.scene and not self.canvas.path:
            self.canvas.scene.draft = self.draft
        self.canvas.update()

    def _restyle(self) -> None:
        self._panel.setFixedWidth(theme().px(186))
        for name, button in self.tools.items():
            arrows = {"policy": 0b1000, "jump": 0b0001}.get(name, 0)
            pixels = sprite(sample(name), arrows, Look(theme(), 18, 3, has_numbers=False))
            icon = QPixmap(*pixels.shape)
            icon.fill(theme().color("border"))
            with QPainter(icon) as painter:
                painter.drawImage(0, 0, to_image(pixels))
            button.setIcon(icon)
            button.setIconSize(QSize(theme().px(16), theme().px(16)))
            button.setStyleSheet("text-align: left")

    def _draw(self, is_finished: bool) -> None:
        canvas = self.canvas
        if self.tool == "policy":
            self._draw_policy(is_finished)
        else:
            options = self.reward.value, int(self.wind.value), self.wind_to.value, canvas.adds
            grid = stroked(self.draft, Brush(self.tool, *options), canvas.path)
            canvas.scene.draft = grid
            if is_finished:
                self.propose(grid)
        canvas.update()

    def _draw_policy(self, is_finished: bool) -> None:
        canvas, picture = self.canvas, self.canvas.picture
        assert picture and picture.beliefs and picture.layout.table
        table, scene = picture.layout.table, canvas.scene
        if self.draft.shape[0] * self.draft.shape[1] != picture.layout.states:
            return
        if len(canvas.path) == 1 and not is_finished:
            # The arrows of the stroke before may not have reached the run yet.
            self._before = (
                picture.beliefs.best if scene.drawn_policy is None else scene.drawn_policy
            )
        scene.drawn_policy = chosen = self._before.copy()
        for (down, across), move in moves_along(canvas.path, canvas.side).items():
            moves = chosen[down * self.draft.shape[1] + across]
            moves &= canvas.adds and not moves.all()
            moves[table.action_names.index(move)] = True
        if is_finished:
            names = np.array(table.action_names)
            states = np.flatnonzero(chosen.any(axis=1) & ~chosen.all(axis=1))
            policy = {table.state_names[state]: names[chosen[state]].tolist() for state in states}
            self._edit({"learner.policy": policy or "random"})

    def _keep_reward(self, reward: float | None) -> None:
        if abs(reward or 0) > MOST_REWARD:
            self.reward.set_value(self._rewards.get(self.tool))
            self.complain(f"a reward lies within ±{MOST_REWARD:,.0f}")
        else:
            self._rewards[self.tool] = reward

    def _resize(self) -> None:
        rows, columns = int(self.rows.value or 0), int(self.columns.value or 0)
        if min(rows, columns) < 1 or rows * columns > MOST_CELLS:
            self.complain(
                f"a grid has at least one row and column, and at most {MOST_CELLS:,} cells"
            )
        else:
            self.propose(self.draft.resized(rows, columns))

    def _set_slip(self, slip: float) -> None:
        self._edit({"environment.slip": slip})

    def _edit(self, changes: dict[str, Any]) -> None:
        if not self.document.edit(changes):
            self.complain(next(iter(self.document.errors.values())))
        elif not self.document.unfinished:
            self.complain("")


def _line(title: str, *controls: QWidget) -> QWidget:
    line, label = QWidget(), Label(title, "small")
    label.setMinimumWidth(theme().px(36))
    line.setLayout(row(label, *controls, spacing=XS))
    return line
