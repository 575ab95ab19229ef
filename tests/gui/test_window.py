import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDropEvent, QImage
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QPushButton

from rlstudio.errors import InputError
from rlstudio.experiment.keys import changed
from rlstudio.gui import registry
from rlstudio.gui.screenshot import take_screenshot
from rlstudio.gui.shell.menus import fill_presets
from rlstudio.gui.style.theme import THEMES, theme
from rlstudio.gui.views.base import View
from rlstudio.gui.views.host import ViewHost
from rlstudio.storage.presets import preset_names, read_preset


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    window.settle()


def offer(window, title):
    return next(b for b in window.notice.findChildren(QPushButton) if b.text().startswith(title))


def test_play_learns_and_the_plots_show_it(window, click):
    window.document.set_speed(None)
    click(window.bar.buttons["play"])
    assert window.bar.buttons["play"].text() == "Pause"
    window.settle()
    assert window.bar.buttons["play"].text() == "Play"
    plots = window.reveal("view.curves")
    steps, smoothed = plots.charts[0].lines[0].getData()
    assert smoothed[-1] > -100 > smoothed[0]
    assert f"step {window.document.snapshot.steps:,}" in window.status.counts.text()
    click(plots.axis.buttons["episodes"])
    assert (
        plots.charts[0].lines[0].getData()[0][-1] == window.document.snapshot.episodes < steps[-1]
    )


@pytest.mark.parametrize(
    ("changes", "name"), [({"seed": 9}, "Seed 0"), ({"seed": 9, "title": "B"}, "A")]
)
def test_a_ghost_is_named_by_its_title_or_by_what_differs(window, changes, name):
    window.document.edit({"title": "A", "seed": 0})
    window.document.step(2000)
    window.settle()
    window.document.edit(changes)
    window.settle()
    assert [text for text, _ in window.reveal("view.curves").charts[0].key.entries] == [name]


def test_shortcuts(qtbot, window):
    with qtbot.waitActive(window):
        window.activateWindow()
    document, control = window.document, Qt.KeyboardModifier.ControlModifier
    qtbot.keyClicks(window, "..")
    window.settle()
    assert document.snapshot.steps == 2
    qtbot.keyClick(window, Qt.Key.Key_R, control)
    window.settle()
    assert document.snapshot.steps == 0
    qtbot.keyClick(window, Qt.Key.Key_Z, control)
    window.settle()
    assert document.snapshot.steps == 2
    qtbot.keyClicks(window, "m ")
    assert document.playing and document.speed is None
    document.pause()
    switch = window.reveal("setting.replay").editor.switch
    switch.setFocus()
    qtbot.keyClick(switch, Qt.Key.Key_Space)
    assert document.experiment.replay and not document.playing


def test_no_two_commands_share_a_key(window):
    keys = [key.toString() for command in window.commands.values() for key in command.shortcuts()]
    assert sorted(keys) == sorted(set(keys))


def test_the_top_bar_fits_after_a_resize_in_another_workspace(window):
    window.show_workspace("lab")
    window.resize(1281, 720)
    window.settle()
    window.show_workspace("train")
    window.settle()
    assert window.bar.speed.geometry().right() < window.bar.speed_label.x()
    assert window.bar.sizeHint().width() <= window.width()


def test_save_then_open_by_dropping(qtbot, window, tmp_path):
    window.document.step(321)
    window.commands["save"].trigger()
    dialog = window.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "é first"))
    dialog.accept()
    window.settle()
    window.open("taxi-q-learning")
    drop(window, tmp_path / "é first.rlrun")
    assert window.document.snapshot.steps == 321
    assert window.preferences.recent_files() == [tmp_path / "é first.rlrun"]


@pytest.mark.parametrize("name", ["cut.rlrun", "wrong.toml", "notes.txt"])
def test_a_bad_file_is_named_and_the_run_stays(window, tmp_path, name):
    window.document.step(9)
    (tmp_path / name).write_text("<b>not a run</b>")
    drop(window, tmp_path / name)
    assert window.notice.isVisible() and name in window.notice.message.text()
    assert window.document.snapshot.steps == 9


def test_an_unsaved_run_survives_closing(open_window, click):
    first = open_window()
    first.document.step(4321)
    first.settle()
    first.recovery.save_now()
    first.settle()
    second = open_window("taxi-q-learning")
    assert not second.recovery.left_behind()
    first.close()
    second.recovery.start()
    click(offer(second, "Recover"))
    second.settle()
    assert second.document.snapshot.steps == 4321


def test_an_autosave_that_the_disk_refuses_is_reported(qtbot, window, tmp_path):
    (tmp_path / "a file").touch()
    window.recovery.folder = tmp_path / "a file" / "unsaved"
    window.document.step(10)
    window.settle()
    window.recovery.save_now()
    qtbot.waitUntil(lambda: "Autosave failed" in window.status.remark.text())


def test_a_saved_run_leaves_nothing_to_recover(open_window, tmp_path):
    window = open_window()
    window.document.step(10)
    window.settle()
    window.recovery.save_now()
    window.files.save_to(tmp_path / "kept.rlrun")
    window.settle()
    window.close()
    assert not window.recovery.left_behind()


def test_closing_while_training_stops_the_worker_and_keeps_the_run(qtbot, window):
    window.document.edit({"episodes": 10**9, "steps": 10**12})
    window.document.play()
    qtbot.waitUntil(lambda: window.document.snapshot.steps > 0)
    window.close()
    assert len(window.recovery.left_behind()) == 1


WORLD_FILE = """
import gymnasium as gym

class Brittle(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (2,)), gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.left = 5
        return self.observation_space.low, {}

    def step(self, action):
        self.left -= 1
        return self.observation_space.low, 1 / self.left, False, False, {}
"""


def test_an_error_in_a_users_world_is_shown_with_its_traceback(window, tmp_path, monkeypatch):
    file = tmp_path / "brittle.py"
    file.write_text(WORLD_FILE)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(file), ""))
    window.commands["load-environment"].trigger()
    window.settle()
    assert window.document.snapshot.experiment.environment.name == "Brittle-v0"
    window.document.play()
    window.settle()
    assert "Brittle-v0" in window.notice.message.text()
    assert "1 / self.left" in window.notice.details.toPlainText()
    window.document.undo()
    window.document.step(3)
    window.settle()
    assert window.document.snapshot.steps == 3


def test_divergence_is_a_result_with_a_remedy(open_window, click):
    reckless = {"learner.learning_rate": 50.0, "pace": None}
    window = open_window(changed(read_preset("cliff-q-learning"), reckless))
    window.document.play()
    window.settle()
    assert "Diverged" in window.notice.message.text() and window.status.state.text() == "Diverged"
    click(offer(window, "Try"))
    assert window.document.experiment.learning_rate == 5


def test_the_theme_and_layout_are_remembered(open_window):
    first = open_window()
    first.commands["dark"].trigger()
    assert theme().is_dark and first.preferences.text("theme") == "dark"
    first.train.down.moveSplitter(330, 1)
    sizes = first.train.down.sizes()
    first.close()
    assert open_window().train.down.sizes() == sizes


def test_the_menu_offers_every_preset(window):
    menu = QMenu(window)
    fill_presets(menu, window)
    choices = {a.data(): a for m in (menu, *menu.findChildren(QMenu)) for a in m.actions()}
    assert choices.keys() - {None} == set(preset_names())
    choices["maze-value-iteration"].trigger()
    window.document.step(3)
    window.settle()
    assert "sweep 3" in window.status.counts.text()
    assert window.reveal("view.curves").charts[0].panel.title == "Largest change"


def test_a_lesson_can_hide_and_lock_by_name(window):
    discount = window.reveal("setting.learner.discount")
    window.document.restrictions.set(
        hidden=["setting.*", "!setting.learner.discount", "view.curves", "action.step"],
        locked=["action.reset"],
    )
    assert [row for row in window.train.form.rows.values() if row.isVisible()] == [discount]
    assert not window.train.hosts["plots"].isVisible()
    assert not window.bar.buttons["step"].isVisible()
    assert not window.bar.buttons["reset"].isEnabled()
    window.document.restrictions.set()
    assert window.train.hosts["plots"].isVisible() and window.bar.buttons["step"].isVisible()


def test_only_the_visible_view_is_fed(qtbot, document, monkeypatch):
    class Counter(View):
        steps = None

        def show_snapshot(self, snapshot):
            self.steps = snapshot.steps

    monkeypatch.setattr(registry, "VIEWS", dict.fromkeys("ab", registry.ViewEntry("side", "")))
    monkeypatch.setattr(registry, "load", lambda target: Counter)
    host = ViewHost(document, "ab")
    qtbot.addWidget(host)
    host.choose("a")
    host.choose("b")
    document.step(7)
    document.wait()
    assert (host.views["a"].steps, host.views["b"].steps) == (0, 7)


@pytest.mark.parametrize("name", THEMES)
def test_text_has_the_contrast_that_wcag_asks(name):
    def luminance(token):
        rgb = np.array(THEMES[name].color(token).getRgbF()[:3])
        linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    inks = ("text", "muted", "accent", "danger", "good")
    pairs = [(ink, paper) for ink in inks for paper in ("surface", "raised")]
    for pair in [*pairs, ("on_accent", "accent"), ("accent", "accent_soft"), ("muted", "window")]:
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair


def test_a_screenshot_has_its_size_and_theme(tmp_path):
    take_screenshot("cliff-q-learning", tmp_path / "a.png", 300, (1000, 640), "dark")
    picture = QImage(str(tmp_path / "a.png"))
    assert picture.size().toTuple() == (1000, 640)
    assert picture.pixelColor(2, 300) == QColor(THEMES["dark"].window)
    with pytest.raises(InputError):
        take_screenshot("no-such-preset", tmp_path / "b.png", 0, (1000, 640), "dark")


def test_the_window_is_imported_without_the_engine():
    probe = (
        "import sys, rlstudio.gui.app, rlstudio.gui.network.editor\n"
        "import rlstudio.models.activations  # which paint the editor's icons\n"
        "print({'numba', 'torch', 'gymnasium', 'pyqtgraph'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    assert printed.stdout.strip() == "set()"
