"""An open lesson: which page is shown, which runs are still to come, and the student's work."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, QTimer, Signal

from rlstudio.errors import InputError
from rlstudio.experiment.keys import to_data
from rlstudio.experiment.validation import validate
from rlstudio.gui.lessons.drivers import DRIVERS, Driver, Readings
from rlstudio.lessons.formula import formula
from rlstudio.lessons.lesson import Page, Setup, with_changes
from rlstudio.lessons.work import Notebook, PageWork, Record

if TYPE_CHECKING:
    from rlstudio.engine.run import Run
    from rlstudio.gui.interface import Shell

MILLISECONDS_BETWEEN_RUNS = 900
Beat = Literal["hurry", "run", "reveal", "next"]


class Reader(QObject):
    page_changed = Signal()
    answered = Signal()
    changed = Signal()
    """Of the work, the run on show, or `beat`."""

    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self.window = window
        self.notebook: Notebook
        self.driver: Driver
        self.is_open = False
        self.index, self.run = 0, ""
        self.remark = ""
        """Why the last attempt at a goal does not meet it."""
        self._drivers: dict[str, Driver] = {}
        self._queue: list[str] = []
        self._is_hurried = self._is_reading = self._was_playing = False
        self._ending: object = None
        self._reads_open = 0
        self._between = QTimer(self, singleShot=True)
        self._between.timeout.connect(self._next_run)

    @property
    def page(self) -> Page:
        return self.notebook.lesson.pages[self.index]

    @property
    def work(self) -> PageWork:
        return self.notebook.on(self.page)

    @property
    def is_settled(self) -> bool:
        """The outcome is on show."""
        return self.work.is_settled(self.page)

    @property
    def lacks_id(self) -> bool:
        """The page waits for the id that this student's variant is drawn from."""
        notebook = self.notebook
        return bool(
            self.page.vary and notebook.lesson.for_students and not notebook.work.student_id
        )

    @property
    def beat(self) -> Beat:
        """What comes next, for the main button and for a clicker."""
        page = self.page
        if self._queue or self._is_reading or (self.driver.is_playing and not self.is_settled):
            return "hurry"
        if self.is_settled:
            return "next"
        if page.has_goal or (page.needs_run and self.work.readings(page) is None):
            return "run"
        return "reveal" if page.question and page.question.can_be_marked else "next"

    def open(self, notebook: Notebook, index: int) -> None:
        self.close()
        self.notebook = notebook
        self.show(index)

    def close(self) -> None:
        self._stop()
        self.is_open = False

    def show(self, index: int) -> None:
        self.window.finish_typing()
        self._stop()
        self.index, self.remark = index, ""
        page = self.page
        self.is_open = False  # no driver is listened to while it is being changed
        if page.workspace not in self._drivers:
            self._drivers[page.workspace] = made = DRIVERS[page.workspace](self.window)
            made.changed.connect(self._look)
        self.driver, self.run = self._drivers[page.workspace], next(iter(page.setups))
        self.window.show_workspace(page.workspace)
        self.window.notice.hide()
        self.window.status.say("")
        self.driver.open(page, self._last_attempt() or page.setups[self.run])
        self.driver.clear_ghosts()
        self.is_open = True
        self.page_changed.emit()

    def turn(self, pages: int) -> None:
        if 0 <= self.index + pages < len(self.notebook.lesson.pages):
            self.show(self.index + pages)

    def go_on(self) -> None:
        beat = self.beat
        if beat == "hurry":
            self._is_hurried = True
            self.driver.hurry()
        elif beat == "run":
            self.play(*self.page.setups)
        elif beat == "reveal":
            self.work.revealed = True
            self._keep()
        else:
            self.turn(1)

    def play(self, *names: str) -> None:
        """These runs in turn. A goal is tried with the settings as they stand."""
        self.window.finish_typing()
        self._stop()
        self.window.show_workspace(self.page.workspace)
        self._queue, self.remark = list(names), ""
        self._next_run()

    def play_again(self) -> None:
        """With the student's own settings, if they have changed any."""
        if self.page.objection(self.run, self.driver.setup) and not self.page.edits:
            self._stop()
            self.driver.open(self.page, self.driver.setup)
            self.driver.play()
        else:
            self.play(*self.page.setups)

    def answer(self, text: str) -> None:
        """Take the text of the page's field, or of a choice."""
        if text != self.work.shown and not self.work.is_fixed(self.page):
            self.work.give(self.page, text)
            self.answered.emit()
            self._keep()

    def show_solution(self) -> None:
        page = self.page
        assert page.question
        self.work.after_run = self.work.after_run or not self.is_settled
        self.work.seen = "answer"
        self._keep()
        self.driver.open(page, with_changes(page.setups[""], page.question.solution))
        self.play("")

    def check_goal(self) -> None:
        """Of the run as it stands, finished or not."""
        self._stop()
        self._read()

    def when_stored(self, act: Callable[[], object]) -> None:
        """Once no run is on its way into a notebook's folder, which `act` may then move."""
        if self._reads_open:
            self.window.document.work(lambda: None, lambda _: self.when_stored(act))
        else:
            act()

    def _stop(self) -> None:
        self._queue, self._is_hurried, self._is_reading = [], False, False
        self._between.stop()
        if self.is_open:
            self.driver.pause()

    def _last_attempt(self) -> Setup | None:
        page, record = self.page, self.work.runs.get("")
        with contextlib.suppress(InputError):
            if record and page.has_goal and not page.start:
                setup = validate(type(page.setups[""]), record.settings)
                return None if page.objection("", setup) else setup
        return None

    def _next_run(self) -> None:
        if not self._queue:  # someone has stopped it between two runs
            return
        page, driver, name = self.page, self.driver, self._queue[0]
        is_usable = name == self.run and not page.objection(name, driver.setup)
        self.run = name
        if driver.ending or not is_usable:
            keeps_settings = is_usable and page.frees_settings and not page.edits
            driver.open(page, driver.setup if keeps_settings else page.setups[name])
        driver.play()
        if self._is_hurried:
            driver.hurry()
        self.changed.emit()

    def _look(self) -> None:
        if not self.is_open or self.sender() is not self.driver:
            return
        driver = self.driver
        if not driver.is_playing and (ending := driver.ending) and ending != self._ending:
            self._ending = ending
            self._read()
        elif self._was_playing and not (driver.is_playing or driver.ending):
            self._queue = []  # someone has paused it
        if not (self._was_playing and driver.is_playing):
            self._was_playing = driver.is_playing
            self.changed.emit()

    def _read(self) -> None:
        page, name, notebook = self.page, self.run, self.notebook
        had_met_goal = page.has_goal and self.is_settled

        def is_kept(readings: Readings) -> bool:
            """A later attempt that fails does not undo one that met the goal."""
            return not had_met_goal or formula(page.question.goal).holds({"": readings})  # type: ignore[union-attr]

        def keep_run(run: Run, readings: Readings) -> None:
            if is_kept(readings):
                notebook.keep_run(page, name, run)

        def told(settings: dict[str, object], found: Readings | str) -> None:
            work = notebook.on(page)
            if not isinstance(found, str) and is_kept(found):
                work.runs[name] = Record(settings=settings, readings=found)
                is_whole = work.readings(page) is not None
                work.revealed |= is_whole and bool(work.answer or not page.question)
            if self.is_open and page is self.page:
                self._after_reading(found)
            self._keep(notebook)

        self._is_reading = True
        try:
            self.driver.read(
                page, name, keep_run, partial(told, to_data(self.driver.setup)), self._fail
            )
        except InputError as error:
            self._fail(error)
        self._reads_open += 1
        self.window.document.work(lambda: None, self._end_read)

    def _end_read(self, _result: object) -> None:
        self._reads_open -= 1

    def _after_reading(self, found: Readings | str) -> None:
        self._is_reading, page = False, self.page
        self.window.status.say("")
        if page.has_goal and isinstance(found, str):
            self.remark = f"This run does not count: {found}."
        elif page.has_goal and not isinstance(found, str):
            is_met = formula(page.question.goal).holds({"": found})  # type: ignore[union-attr]
            self.remark = "" if is_met else "Not with these settings. Try others."
        self._queue = [] if isinstance(found, str) else self._queue[1:]
        if self._queue:
            self._between.start(0 if self._is_hurried else MILLISECONDS_BETWEEN_RUNS)

    def _fail(self, error: Exception) -> None:
        self._queue, self._is_reading = [], False
        if isinstance(error, InputError):
            error = InputError(f"Page {self.index + 1} ({self.page.title}): {error}")
        self.window.report(error)
        self.changed.emit()

    def _keep(self, notebook: Notebook | None = None) -> None:
        try:
            (notebook or self.notebook).keep()
        except (InputError, OSError) as error:
            self.window.report(InputError(f"Your answers could not be stored: {error}"))
        if self.is_open:
            self.changed.emit()
