import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

import rlstudio
from rlstudio.gui.compare.commands import open_study
from rlstudio.gui.compare.offers import suggested_values
from rlstudio.gui.curves.chart import Chart
from rlstudio.gui.exports.commands import Exporter
from rlstudio.storage.presets import read_preset
from rlstudio.studies.files import find_study

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def compare(window, click):
    click(window.bar.workspaces.buttons["compare"])
    return window.workspaces["compare"]


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)


@pytest.fixture
def settle(compare, until):
    def is_still():
        is_busy = compare.session.is_running or compare.opener.open_jobs
        return not is_busy and compare.results.is_current

    return lambda: until(is_still)


def click_row(qtbot, table, number):
    cell = table.visualRect(table.model().index(number, 0))
    qtbot.mouseClick(table.viewport(), LEFT, pos=cell.center())


def test_a_study_is_planned_run_read_and_opened_in_train(
    window, compare, qtbot, click, type_into, until, settle
):
    plan, figure, scores = compare.plan, compare.results.figure, compare.results.scores
    type_into(plan.rows[0].values, "0.1, 0.5")
    click(plan.add)
    type_into(plan.rows[1].values, "0.1, 7")
    until(plan.rows[1].error.isVisible)
    assert "ε = 7" in plan.rows[1].error.text()
    qtbot.keyClick(plan.rows[1].kind, Qt.Key.Key_Down)
    type_into(plan.rows[1].size_field, "3")
    type_into(plan.seeds, "2")
    until(lambda: "12 runs, about" in plan.cost.text())

    click(plan.run)
    settle()
    assert [line.label for line in figure.canvas.chart.lines][1] == "α = 0.1, ε = 0.155"
    assert figure.caption.text().startswith("Mean of 2 seeds; shading: 95% confidence interval.")
    qtbot.keyClick(figure.controls.fields["average"], Qt.Key.Key_Down)
    type_into(figure.controls.fields["smoothing"], "7")
    settle()
    assert "Median" in figure.caption.text() and "mean of 7 episodes" in figure.caption.text()

    header = scores.conditions.horizontalHeader()
    qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(2) + 20, 8))
    analysis = compare.results.reading.analysis
    assert scores.conditions.items.order in (analysis.ranking(), analysis.ranking()[::-1])

    click(figure.tabs.buttons["heat-map"])
    settle()
    cell = figure.canvas.plotItem.vb.mapViewToScene(QPointF(1.5, 2.5))
    qtbot.mouseClick(figure.canvas.viewport(), LEFT, pos=figure.canvas.mapFromScene(cell))
    assert analysis.groups[scores.selected].label == "α = 0.5, ε = 0.3"

    click_row(qtbot, scores.runs, 1)
    assert window.workspace == "train"
    until(lambda: window.document.idle)
    trial, snapshot = analysis.trials[scores.selected][1], window.document.snapshot
    assert (snapshot.experiment.seed, snapshot.steps) == (1, trial.outcome.steps)
    assert snapshot.last_update["new"] == trial.details()["last_update"]["new"]


def test_the_queue_fills_live_pauses_cancels_and_goes_on(window, compare, click, until, settle):
    open_study(window, find_study("maze-exploration").but(seeds=10_000), start=True)
    open_study(window, find_study("dyna-planning-steps").but(seeds=2), start=True)
    first, second = compare.queue.rows
    assert second.state.text() == "Waiting"
    click(first.title)
    until(lambda: compare.results.reading and compare.results.reading.chart)
    assert "of 60,000 runs" in first.state.text() and first.state.text().endswith(" left")
    click(first.pause)
    assert first.state.text().endswith("paused")
    click(first.stop)
    settle()
    stopped, done = compare.session.entries
    assert (stopped.state, done.state, done.done) == ("stopped", "done", 6)

    click(compare.queue.rows[1].pause)
    again = compare.session.shown
    until(lambda: again.results)
    kept = {trial.outcome for _, trial in stopped.results.trials()}
    assert kept and kept <= {trial.outcome for _, trial in again.results.trials()}


def test_saved_runs_are_dropped_in_and_named_by_what_differs(
    window, compare, tmp_path, qtbot, settle
):
    files = []
    for number, (rate, seed) in enumerate([(0.1, 0), (0.1, 1), (0.5, 0)]):
        run = rlstudio.load("cliff-sarsa", {"learner.learning_rate": rate, "seed": seed})
        run.advance(3000)
        run.save(file := tmp_path / f"{number}.rlrun")
        files.append(QUrl.fromLocalFile(str(file)))
    dropped = QMimeData()
    dropped.setUrls(files)
    keys = Qt.KeyboardModifier.NoModifier
    compare.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, keys))
    settle()
    assert [row[:2] for row in compare.results.reading.analysis.rows] == [
        ("α = 0.1", 2),
        ("α = 0.5", 1),
    ]

    QApplication.clipboard().clear()
    qtbot.mouseClick(compare.results.figure.copy, LEFT)
    qtbot.waitUntil(lambda: QApplication.clipboard().image().width() == 1950, timeout=60_000)
    click_row(qtbot, compare.results.scores.runs, 1)
    assert window.document.kept_run.path == tmp_path / "1.rlrun"


def test_the_window_exports_its_run_in_every_format(window, tmp_path, until):
    window.document.step(4000)
    window.settle()
    window.commands["export.data"].trigger()
    dialog = window.findChild(QFileDialog)
    dialog.setDirectory(str(tmp_path))
    dialog.accept()
    names = [f"run.{suffix}" for suffix in ("svg", "html", "gif", "safetensors", "toml", "py")]
    for name in names:
        Exporter.of(window).export(tmp_path / name)
    until(lambda: all((tmp_path / name).exists() for name in names))
    assert "training" in next(tmp_path.glob("*.csv")).read_text(encoding="utf-8-sig")
    assert window.notice.isHidden()
    assert window.document.snapshot.steps == 4000


def test_a_right_click_copies_a_plot(window, qtbot):
    chart = window.findChild(Chart)
    viewport, at = chart.plot.viewport(), chart.plot.rect().center()
    asked = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, viewport.mapToGlobal(at))
    QApplication.sendEvent(viewport, asked)
    menu = QApplication.activePopupWidget()
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
    assert QApplication.clipboard().image().size() == chart.size() * 2


def test_an_export_from_the_window_replaces_no_input(window, tmp_path, until):
    for name in ("company.toml", "company.csv"):
        shutil.copy(Path(__file__).parents[2] / "examples" / name, tmp_path)
    table, settings = (tmp_path / "company.csv").read_bytes(), tmp_path / "company.toml"
    window.open(settings)
    window.settle()
    Exporter.of(window).export(tmp_path / "company.csv")
    until(window.notice.isVisible)
    assert (tmp_path / "company.csv").read_bytes() == table
    window.document.edit({"learner.discount": 0.5})
    Exporter.of(window).export(settings)
    until(lambda: "discount = 0.5" in settings.read_text())


def test_a_run_past_its_goal_is_repeated_in_train_unless_the_study_stops_there(
    window, compare, qtbot, click, type_into, until, settle
):
    changes = {"episodes": 150, "evaluation": {"every": 10, "unit": "episodes", "goal": -13}}
    experiment = rlstudio.load("cliff-q-learning", changes).experiment
    compare.open_study(find_study("cliff-q-learning").but(experiment=experiment, seeds=1))
    type_into(compare.plan.jobs, "1")
    episodes, endings = [], []
    for _ in range(2):
        click(compare.plan.run)
        settle()
        ((trial,),) = compare.results.reading.analysis.trials
        click_row(qtbot, compare.results.scores.runs, 0)
        until(lambda: window.document.idle)
        assert window.document.snapshot.steps == trial.outcome.steps
        episodes.append(trial.outcome.episodes)
        endings.append(compare.results.scores.runs.model().index(0, 3).data())
        click(window.bar.workspaces.buttons["compare"])
        click(compare.plan.stop_at_goal)
    assert episodes[0] == 150 > episodes[1]
    assert endings == ["finished", "solved"]


def test_an_expert_is_offered_rates_that_suit_a_network():
    rates = suggested_values(read_preset("bricks-expert"), "learner.learning_rate")
    assert rates == [0.0002, 0.001, 0.005]
