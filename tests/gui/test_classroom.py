import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenuBar,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

from rlstudio.cli.main import main
from rlstudio.gui import registry
from rlstudio.gui.lessons.authoring import LessonEditor
from rlstudio.gui.lessons.classroom import Classroom
from rlstudio.gui.lessons.gallery import exhibits, thumbnail_name
from rlstudio.gui.lessons.help import Help
from rlstudio.gui.lessons.signing import Signing
from rlstudio.gui.lessons.unattended import wait_for_page, wait_until
from rlstudio.gui.style.theme import theme
from rlstudio.lessons.files import built_in
from rlstudio.paths import resource
from rlstudio.studies.panels import printed_figure
from rlstudio.studies.shelf import figure_names


def choose_file(parent, path):
    dialog = next(each for each in parent.findChildren(QFileDialog) if each.isVisible())
    dialog.fileSelected.emit(str(path))
    dialog.reject()


def test_an_answer_is_marked_by_the_run_and_kept(open_lesson, run_page, qtbot, window, click):
    classroom = open_lesson("04-q-learning")
    panel = classroom.panel
    qtbot.keyClicks(panel.question.field, "10")
    run_page(classroom)
    assert panel.outcome.lines[0][2] == "Not quite. The answer: 5"
    assert panel.question.field.isReadOnly()
    click(panel.main)
    qtbot.keyClicks(panel.question.field, "2,25")
    for _ in range(2):
        click(window.bar.buttons["episode"])
        window.document.set_speed(None)
        window.settle()
    assert panel.outcome.lines[0][2] == "Right."
    click(panel.leave)
    assert window.train.form.isVisible()
    assert open_lesson("04-q-learning:2").panel.outcome.lines[0][2] == "Right."
    window.commands["lesson.afresh"].trigger()
    assert not classroom.reader.notebook.on(built_in("04-q-learning").pages[1]).answer
    click(next(b for b in window.notice.findChildren(QAbstractButton) if b.text() == "Undo"))
    assert classroom.reader.work.answer == "2,25"


def test_a_goal_is_met_with_the_pages_own_control(open_lesson, run_page, type_into, window):
    classroom = open_lesson("02-discount-slip-reward:2")
    panel = classroom.panel
    assert not window.document.edit({"environment.step_reward": -5})
    run_page(classroom)
    assert "Not with these" in panel.outcome.lines[0][2]
    type_into(panel.controls.rows["learner.discount"].findChild(QLineEdit), "0.3")
    run_page(classroom)
    assert panel.outcome.lines[0][2] == "That does it."
    window.open("cliff-sarsa")
    assert not panel.isVisible()
    assert window.document.edit({"learner.discount": 0.5})


def test_other_settings_can_be_tried_and_leave_the_mark_alone(open_lesson, run_page, type_into):
    classroom = open_lesson("03-monte-carlo-and-td:3")
    panel, document = classroom.panel, classroom.window.document
    panel.question.choices["5/6"].click()
    run_page(classroom)
    outcome = panel.outcome.lines
    type_into(panel.controls.rows["learner.learning_rate"].findChild(QLineEdit), "0.5")
    classroom.window.settle()
    panel.extras["again"].click()
    document.set_speed(None)
    classroom.window.settle()
    assert (document.experiment.learning_rate, document.snapshot.episodes) == (0.5, 100)
    assert document.ghosts
    assert panel.outcome.lines == outcome


def test_a_lesson_goes_from_the_teacher_through_a_student_to_check(
    open_window, qtbot, click, type_into, run_page, tmp_path, capsys
):
    teacher = open_window("cliff-q-learning")
    teacher.document.step(300)
    teacher.document.edit({"exploration.epsilon": 0.2})
    teacher.document.step(200)
    teacher.settle()
    for _ in range(2):
        teacher.commands["lesson.add"].trigger()
        teacher.settle()
    editor = teacher.findChild(LessonEditor)
    form = editor.form
    qtbot.keyClicks(editor.title, "Week 3")
    click(form.kind.buttons["choice"])
    qtbot.keyClicks(form.prompt, "Is this rule on-policy?")
    for (text, _, _), words in zip(form.choices, ("Yes", "No"), strict=False):
        qtbot.keyClicks(text, words)
    form.choices[1][1].click()
    editor.pages.setCurrentRow(0)
    type_into(form.title, "Fewer falls")
    click(form.kind.buttons["goal"])
    qtbot.keyClicks(form.prompt, "Earn more than -20.")
    qtbot.keyClicks(form.goal.measure, "A f")
    qtbot.keyClicks(form.goal.formula, "lat('return') > -20")
    form.item("setting.learner").setCheckState(1, Qt.CheckState.Checked)
    form.item("setting.environment").setCheckState(2, Qt.CheckState.Checked)
    click(editor.buttons["save"])
    assert "page 1 (Fewer falls), question.goal" in editor.message.text()
    type_into(form.goal.formula, "late('return') > -20")
    (marking := tmp_path / "marking").mkdir()
    for button, path in (("save", marking), ("hand-out", tmp_path)):
        click(editor.buttons[button])
        choose_file(editor, path / "week-3.lesson.toml")
    assert "right = true" not in (tmp_path / "week-3.lesson.toml").read_text()
    editor.close()

    student = open_window("taxi-q-learning")
    student.open(tmp_path / "week-3.lesson.toml")
    classroom = Classroom.of(student)
    wait_for_page(classroom)
    shown, authored = student.document.snapshot, teacher.document.snapshot
    assert (shown.steps, shown.last_update) == (500, authored.last_update)
    rows = student.train.form.rows
    assert not rows["learner.discount"].editor.isEnabled()
    assert not rows["environment.name"].isVisible()
    type_into(rows["exploration.epsilon"].findChild(QLineEdit), "0")
    run_page(classroom)
    assert classroom.panel.outcome.lines[0][2] == "That does it."
    click(classroom.panel.main)
    classroom.panel.question.choices["No"].click()
    click(classroom.panel.main)
    naming = student.findChild(Signing)
    naming.name.setText("Student 1")
    naming.accept()
    choose_file(student, marking / "one.rlwork")

    assert main(["check", str(marking), "--json"]) == 0
    [result] = json.loads(capsys.readouterr().out)
    assert (result["student"], result["right"], result["out_of"]) == ("Student 1", 2, 2)
    assert result["pages"][0]["greedy_returns"] == {"": -13}
    teacher.open(marking / "one.rlwork")
    assert Classroom.of(teacher).reader.is_settled


def test_a_clicker_drives_presenter_mode(window, open_lesson, qtbot):
    def press(key):
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        qtbot.keyClick(window, key)
        window.settle()

    press(Qt.Key.Key_F5)
    assert window.isFullScreen()
    assert theme().name == "presenter"
    assert not window.train.form.isVisible()
    press(Qt.Key.Key_PageDown)
    assert window.document.snapshot.steps == 1
    reader = open_lesson("01-value-iteration").reader
    press(Qt.Key.Key_PageDown)
    wait_until(lambda: reader.beat == "reveal")
    press(Qt.Key.Key_Right)
    assert reader.is_settled
    press(Qt.Key.Key_PageDown)
    assert reader.index == 1
    press(Qt.Key.Key_PageUp)
    assert reader.index == 0
    press(Qt.Key.Key_Escape)
    assert (theme().name, theme().scale, window.isFullScreen()) == ("light", 1, False)


def test_the_gallery_is_one_click_away_and_opens_what_it_shows(window, click, qtbot):
    click(window.bar.workspaces.buttons["gallery"])
    gallery = window.workspaces["gallery"]
    qtbot.keyClicks(gallery.search, "taxi iteration")
    assert [name for name, t in gallery.tiles.items() if t.isVisible()] == ["taxi-value-iteration"]
    qtbot.keyClick(gallery.search, Qt.Key.Key_Return)
    assert (window.workspace, window.document.experiment.environment.name) == ("train", "Taxi-v4")
    click(window.bar.workspaces.buttons["gallery"])
    gallery.search.clear()
    click(gallery.tiles["06-cliff"])
    assert Classroom.of(window).panel.isVisible()


def test_one_click_on_the_shelf_runs_a_figure(window, click, qtbot):
    click(window.bar.workspaces.buttons["gallery"])
    gallery = window.workspaces["gallery"]

    def on_show():
        return [name for name, tile in gallery.tiles.items() if tile.isVisible()]

    click(gallery.shelves.buttons["textbook"])
    assert on_show() == figure_names()
    click(gallery.shelves.buttons["presets"])
    qtbot.keyClicks(gallery.search, "figure 3.2")
    assert on_show() == ["figure-3-2"]
    click(gallery.tiles["figure-3-2"])
    compare = window.workspaces[window.workspace]
    wait_until(lambda: not compare.session.is_running and compare.results.is_current)
    assert compare.results.figure.paper.isVisible()
    assert compare.results.figure.subject.text().startswith("Figure 3.2")


def test_a_figure_keeps_its_view_when_a_setting_is_changed_in_train(window, click, type_into):
    window.open("figure-3-5")
    compare = window.workspaces["compare"]
    click(compare.plan.edit)
    window.settle()
    type_into(window.reveal("setting.learner.discount").editor.field, "0.5")
    click(window.bar.workspaces.buttons["compare"])
    click(compare.plan.run)
    wait_until(lambda: not compare.session.is_running and compare.results.is_current)
    figure = printed_figure(compare.results.reading.analysis)
    assert figure.panels[0].values.max() == pytest.approx(10 / (1 - 0.5**5), abs=1e-3)
    assert "0.9" not in figure.whole.caption and "3.5" not in figure.whole.title
    window.open("cliff-sarsa")
    click(window.bar.workspaces.buttons["compare"])
    assert compare.study().view.figure == "curves"


def test_everything_in_the_gallery_has_its_thumbnails():
    names = {thumbnail_name(each.source, dark) for each in exhibits() for dark in (False, True)}
    assert names == {path.name for path in resource("thumbnails").iterdir()}


def test_help_opens_at_the_setting_that_has_the_focus(window, qtbot):
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.train.form.rows["learner.discount"].findChild(QLineEdit).setFocus()
    window.commands["help"].trigger()
    dialog = window.findChild(Help)
    assert "a reward one step later" in dialog.text.toPlainText()
    assert "Epsilon" not in dialog.text.toPlainText()
    explained = {topic.note for topic in dialog.topics if topic.text}
    assert {f"view.{name}" for name in registry.VIEWS} <= explained


def test_every_control_has_a_name_and_takes_the_keyboard(open_window):
    window, faults = open_window("cartpole-dqn"), set()

    def inspect(place):
        window.settle()
        for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider, QPlainTextEdit):
            for each in filter(QWidget.isVisible, window.findChildren(kind)):
                if isinstance(each.parent(), QLineEdit | QComboBox | QMenuBar):
                    continue
                if each in getattr(each.parent().layout(), "folded", ()):
                    continue  # the keyboard reaches it through More
                name = each.accessibleName() or (kind is QAbstractButton and each.text())
                if not name or not each.focusPolicy() & Qt.FocusPolicy.TabFocus:
                    faults.add((place, type(each).__name__, type(each.parent()).__name__, name))

    for name in [
        *(f"view.{v}" for v in registry.VIEWS),
        *(f"workspace.{w}" for w in registry.WORKSPACES),
    ]:
        window.reveal(name)
        inspect(name)
    for source in ("04-q-learning:4", "09-units-and-layers:2"):
        window.open(source)
        wait_for_page(Classroom.of(window))
        inspect(source)
    for command in ("lesson.add", "lesson.mark", "help"):
        window.commands[command].trigger()
        inspect(command)
    assert not faults


def test_screenshot_takes_a_lesson(tmp_path, capsys):
    output = tmp_path / "page.png"
    assert main(["screenshot", "06-cliff:2", str(output), "--outcome", "--size", "1280x720"]) == 0
    assert QImage(str(output)).width() == 1280
    assert main(["screenshot", "06-cliff:9", str(output)]) == 2
    assert "no page 9" in capsys.readouterr().err


def test_a_page_may_be_paused_by_hand_between_two_of_its_runs(window, open_lesson):
    reader = open_lesson("02b-policy-iteration").reader
    reader.show(next(i for i, x in enumerate(reader.notebook.lesson.pages) if len(x.setups) > 1))
    first = reader.run
    reader.go_on()
    reader.driver.hurry()
    wait_until(reader._between.isActive)
    window.commands["reset"].trigger()
    window.commands["play"].trigger()
    window.commands["play"].trigger()
    wait_until(lambda: not reader._between.isActive())
    assert (reader.run, reader.beat) == (first, "run")
