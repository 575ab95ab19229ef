from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from rlstudio.gui.editors.brushes import between
from rlstudio.gui.scenes.picture import Picture

LEFT = Qt.MouseButton.LeftButton
CONTROL = Qt.KeyboardModifier.ControlModifier
COMPANY = Path(__file__).parents[2] / "examples" / "company.csv"


@pytest.fixture
def open_editor(open_window, click):
    def make(source, name="grid-editor"):
        window = open_window(source)
        click(window.train.hosts["stage"].tabs.buttons[name])
        window.settle()
        return window, window.train.hosts["stage"].view

    return make


@pytest.fixture
def draw(qtbot, click):
    def stroke(editor, tool, *places, shift=(0, 0)):
        click(editor.tools[tool])
        canvas = editor.canvas
        canvas.grab()
        points = [canvas.scene.cell_rect(*at).center().toPoint() + QPoint(*shift) for at in places]
        qtbot.mousePress(canvas, LEFT, pos=points[0])
        for point in points[1:]:
            qtbot.mouseMove(canvas, point)
        qtbot.mouseRelease(canvas, LEFT, pos=points[-1])
        editor.window().settle()

    return stroke


def letters(window):
    return window.document.experiment.environment.grid.letters


def values(window):
    return Picture.of_snapshot(window.document.snapshot).beliefs.values


def test_a_maze_is_drawn_solved_learned_saved_and_opened_again(
    open_editor, open_window, draw, click, type_into, qtbot, tmp_path, monkeypatch
):
    window, editor = open_editor("grid-value-iteration")
    document = window.document
    type_into(editor.columns, "5")
    type_into(editor.rows, "4")
    assert "no start" in editor.error.text()
    draw(editor, "floor", (0, 0), (0, 4), (1, 4), (1, 0), (2, 0), (2, 4), (3, 4), (3, 0))
    draw(editor, "start", (0, 0))
    draw(editor, "wall", (0, 1), (2, 1))
    draw(editor, "wall", (3, 3), (1, 3))
    draw(editor, "goal", (3, 4))
    type_into(editor.slip, "0")
    maze = ("S#...", ".#.#.", ".#.#.", "...#G")
    assert letters(window) == maze
    assert not editor.complaint.isVisible()

    # The only way is 13 steps long, and only the last one pays.
    worth = document.experiment.learner.discount**12
    click(editor.solve)
    qtbot.waitUntil(lambda: document.idle, timeout=60_000)
    assert document.snapshot.status == "converged"
    assert values(window)[0] == pytest.approx(worth, abs=1e-3)

    click(editor.learn)
    qtbot.waitUntil(lambda: document.idle, timeout=60_000)
    assert document.experiment.learner.rule == "q-learning"
    assert values(window)[0] == pytest.approx(worth, abs=1e-2)

    file = tmp_path / "maze.rlrun"
    window.commands["save-as"].trigger()
    dialog = window.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(file))
    dialog.accept()
    window.settle()
    other = open_window()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(file), ""))
    other.commands["open"].trigger()
    other.settle()
    assert letters(other) == maze
    assert other.document.snapshot.steps == document.snapshot.steps > 0
    assert np.array_equal(values(other), values(window))
    assert other.reveal("view.grid-editor").draft.letters == maze


def test_a_wall_and_a_reward_change_under_a_learning_agent(open_editor, draw, click, type_into):
    window, editor = open_editor("dyna-maze-dyna-q")
    document, before = window.document, letters(window)
    document.step(500)
    draw(editor, "wall", (4, 2))
    click(editor.tools["reward"])
    type_into(editor.reward, "-5")
    draw(editor, "reward", (5, 2))
    snapshot = document.snapshot
    assert snapshot.steps == 500
    assert snapshot.layout.table.walls[4 * 9 + 2]
    assert snapshot.layout.table.reward.min() == -5
    document.undo()
    document.undo()
    assert editor.draft.letters == letters(window) == before


def test_wind_and_jumps_reach_the_world(open_editor, draw):
    window, editor = open_editor("dyna-maze-dyna-q")
    draw(editor, "jump", (5, 0), (0, 4))
    draw(editor, "wind", (5, 4), (4, 4))
    table = window.document.snapshot.layout.table

    def leads_to(row, column, action):
        pair = (row * 9 + column) * 4 + table.action_names.index(action)
        return table.state_names[table.next_state[table.first[pair]]]

    assert leads_to(5, 0, "left") == "0,4"
    assert leads_to(5, 4, "left") == "4,3"


def test_an_unplayable_grid_stays_on_screen_until_it_is_taken_back(open_editor, draw, qtbot):
    window, editor = open_editor("dyna-maze-dyna-q")
    before = letters(window)
    draw(editor, "wall", (2, 0))
    assert "no start" in editor.error.text()
    assert editor.canvas.scene.draft.cell(2, 0).wall
    assert letters(window) == before
    qtbot.keyClick(editor.canvas, Qt.Key.Key_Z, CONTROL)
    assert editor.draft.letters == before
    assert not editor.complaint.isVisible()


def test_a_size_past_the_limit_is_refused(open_editor, type_into):
    window, editor = open_editor("dyna-maze-dyna-q")
    type_into(editor.rows, "1000000000")
    assert "250,000" in editor.error.text()
    assert len(letters(window)) == 6


def test_a_drawn_policy_is_the_one_evaluated(open_editor, draw):
    window, editor = open_editor("jump-grid-policy-evaluation")
    draw(editor, "policy", (4, 1), (0, 1))
    draw(editor, "policy", (2, 2), shift=(10, 0))
    policy = window.document.experiment.learner.policy
    assert policy == {f"{row},1": ("up",) for row in range(1, 5)} | {"2,2": ("right",)}
    window.document.step(1000)
    window.settle()
    assert values(window)[1] == pytest.approx(10 / (1 - 0.9**5), abs=0.05)


@settings(max_examples=50, derandomize=True)
@given(*[st.tuples(st.integers(0, 30), st.integers(0, 30))] * 2)
def test_a_quick_stroke_leaves_no_gaps(start, end):
    path = [start, *between(start, end)]
    assert path[-1] == end
    assert len(path) == 1 + abs(end[0] - start[0]) + abs(end[1] - start[1])
    assert all(abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1 for a, b in pairwise(path))


@pytest.fixture
def type_cell(qtbot, type_into):
    def type_text(editor, row, column, text):
        sheet = editor.sheet
        at = sheet.visualRect(sheet.cells.index(row, column)).center()
        qtbot.mouseClick(sheet.viewport(), LEFT, pos=at)
        qtbot.keyClick(sheet, Qt.Key.Key_F2)
        type_into(next(x for x in sheet.findChildren(QLineEdit) if x.isVisible()), text)
        editor.window().settle()

    return type_text


def test_a_wrong_sum_names_its_rows_and_keeps_the_typing(open_editor, type_cell):
    window, editor = open_editor("mdp-value-iteration", "mdp-editor")
    type_cell(editor, 0, 3, "1/4")
    assert "rows 1, 2" in editor.error.text()
    assert editor.sheet.cells.faulty == {1, 2}
    assert editor.sheet.cells.rows[0][3] == "1/4"
    assert window.document.experiment.environment.transitions[0].probability == 0.5
    type_cell(editor, 1, 3, "0,75")
    assert not editor.complaint.isVisible()
    assert editor.canvas.picture.layout.table.probability[:2].tolist() == [0.25, 0.75]
    window.document.undo()
    assert [row[3] for row in editor.sheet.cells.rows[:2]] == ["1/4", "0.5"]
    assert editor.sheet.cells.faulty == {1, 2}
    window.document.undo()
    assert editor.sheet.cells.rows[0][3] == "0.5"


def test_rows_are_pasted_at_the_cursor_and_deleted(open_editor, qtbot):
    window, editor = open_editor("mdp-value-iteration", "mdp-editor")
    sheet, document = editor.sheet, window.document
    sheet.setCurrentIndex(sheet.cells.index(6, 0))
    QApplication.clipboard().setText("burnt out\trest\ttired\t1\t-0,5\r\n")
    qtbot.keyClick(sheet, Qt.Key.Key_V, CONTROL)
    assert document.experiment.environment.transitions[6][:5] == (
        "burnt out",
        "rest",
        "tired",
        1,
        -0.5,
    )
    sheet.selectRow(6)
    qtbot.keyClick(sheet, Qt.Key.Key_Delete)
    assert len(document.experiment.environment.transitions) == 6


@pytest.mark.parametrize("way", ["paste", "file"])
def test_a_spreadsheet_replaces_the_table(open_editor, click, monkeypatch, qtbot, way):
    window, editor = open_editor("company-policy-iteration", "mdp-editor")
    QApplication.clipboard().setText(
        "State\tAction\tNext state\tProbability\tReward\na\tgo\tb\t1\t2"
    )
    click(editor.paste)
    window.settle()
    assert window.document.snapshot.layout.table.state_names == ("a", "b")
    QApplication.clipboard().setText(COMPANY.read_text().replace(",", ";").replace(".", ","))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(COMPANY), ""))
    click(editor.paste if way == "paste" else editor.read_file)
    click(editor.solve)
    qtbot.waitUntil(lambda: window.document.idle, timeout=60_000)
    assert values(window) == pytest.approx([31.5851, 38.6040, 44.0242, 54.2016], abs=0.1)


def test_an_editor_first_shown_while_another_world_is_prepared_draws_nothing_into_it(open_window):
    window = open_window("grid-value-iteration")
    before = letters(window)
    window.open("mdp-value-iteration")
    editor = window.reveal("view.grid-editor")
    assert editor.draft.letters == before
    editor.propose(editor.draft.resized(1, 1))
    assert not window.document.unfinished


def test_a_brushs_reward_past_the_limit_is_refused(open_editor, draw, type_into):
    _, editor = open_editor("dyna-maze-dyna-q")
    editor.choose("goal")
    before = editor.reward.value
    type_into(editor.reward, "1e99")
    assert "1,000,000,000,000" in editor.error.text()
    draw(editor, "goal", (0, 0))
    assert editor.draft.cell(0, 0).reward == before
