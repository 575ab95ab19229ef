"""A student's answers and runs: kept as they go, and handed in as one file.

A hand-in is a zip of `work.json` and one saved run for each experiment that was recorded.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import shutil
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field

from rlstudio.lessons.files import lesson_data, lesson_from
from rlstudio.lessons.formula import Readings, Value
from rlstudio.lessons.lesson import Lesson, Page
from rlstudio.lessons.question import MOST_ANSWER_CHARACTERS, Verdict
from rlstudio.paths import user_folder
from rlstudio.storage.archive import write_archive
from rlstudio.storage.files import replacing, write_bytes
from rlstudio.studies.study import file_stem

if TYPE_CHECKING:
    from rlstudio.engine.run import Run

FORMAT_VERSION = 1
MANIFEST = "work.json"


class Record(BaseModel):
    """One run, as it was when the page took its readings."""

    model_config = ConfigDict(ser_json_inf_nan="constants")
    settings: dict[str, Any]
    readings: dict[str, Value]


class PageWork(BaseModel):
    answer: str = Field(default="", max_length=MOST_ANSWER_CHARACTERS)
    after_run: bool = False
    """The answer was given after a run, or the goal was met after the solution was shown."""
    revealed: bool = False
    runs: dict[str, Record] = {}

    def has_read(self, page: Page, run: str) -> bool:
        record = self.runs.get(run)
        return record is not None and all(term.key in record.readings for term in page.terms(run))

    def readings(self, page: Page) -> Readings | None:
        """None until every run of the page is recorded."""
        if not all(self.has_read(page, run) for run in page.setups):
            return None
        return {run: self.runs[run].readings for run in page.setups}

    def verdict(self, page: Page) -> Verdict:
        asked = page.question
        return asked.mark(self.answer, self.readings(page)) if asked else Verdict("unmarked")


class Work(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")
    format: int = FORMAT_VERSION
    student: str = Field(default="", max_length=200)
    lesson: dict[str, Any]
    pages: dict[str, PageWork] = {}
    """By title, so that work outlasts a corrected or reordered lesson."""


def run_file(page: Page, run: str) -> str:
    """No name of a file ever comes from a hand-in."""
    return _digest(f"{page.title}\n{run}") + ".rlrun"


class Notebook:
    """This user's work on one lesson, in a folder of its own.

    A corrected lesson starts with the work on those pages that still ask the same.
    """

    def __init__(self, lesson: Lesson, folder: Path | None = None) -> None:
        self.lesson, self.work = lesson, Work(lesson=lesson_data(lesson))
        versions = user_folder("data") / "lessons" / file_stem(lesson.title)
        self.folder = folder or versions / _digest(json.dumps(self.work.lesson))
        own = self.folder / MANIFEST
        kept = [own] if folder or own.is_file() else versions.glob(f"????????????/{MANIFEST}")
        with contextlib.suppress(OSError, ValueError):
            self._take_over(max(kept, key=lambda path: path.stat().st_mtime))
        self._as_kept = self.work.model_copy(deep=True).pages

    def _take_over(self, manifest: Path) -> None:
        kept = Work.model_validate_json(manifest.read_bytes())
        earlier = {page.title: page for page in lesson_from(kept.lesson, manifest).pages}
        self.work.student = kept.student
        for page in self.lesson.pages:
            if page.title in kept.pages and _asks_the_same(page, earlier.get(page.title)):
                self.work.pages[page.title] = kept.pages[page.title]
                for run in page.setups if manifest.parent != self.folder else ():
                    if (stored := manifest.with_name(run_file(page, run))).is_file():
                        self.folder.mkdir(exist_ok=True)
                        shutil.copy(stored, self.folder)

    def on(self, page: Page) -> PageWork:
        return self.work.pages.setdefault(page.title, PageWork())

    def keep(self) -> None:
        """Pages not changed here take what another copy of the app has stored meanwhile."""
        pages, blank = self.work.pages, PageWork()
        with contextlib.suppress(OSError, ValueError):
            stored = Work.model_validate_json((self.folder / MANIFEST).read_bytes())
            for title, theirs in stored.pages.items():
                if theirs != pages.get(title, blank) == self._as_kept.get(title, blank):
                    pages[title] = theirs
        self.folder.mkdir(parents=True, exist_ok=True)
        write_bytes(self.folder / MANIFEST, self.work.model_dump_json(indent=1).encode())
        self._as_kept = self.work.model_copy(deep=True).pages

    def keep_run(self, page: Page, name: str, run: Run) -> None:
        """Without its checkpoints, which can be hundreds of times the size of the rest."""
        from rlstudio.storage.runs import capture_run

        self.folder.mkdir(parents=True, exist_ok=True)
        write_archive(self.folder / run_file(page, name), *capture_run(run, checkpoints=0))

    def set_aside(self) -> Path:
        """Move the work to where it is kept until the next time that this is done."""
        aside = self.folder.with_name(f"{self.folder.name}-earlier")
        self.keep()
        if not any(page.answer or page.runs for page in self.work.pages.values()):
            return aside  # a second click must not replace the work with nothing
        shutil.rmtree(aside, ignore_errors=True)
        self.folder.rename(aside)
        Notebook(self.lesson, self.folder).keep()
        return aside

    def brought_back(self, aside: Path) -> Notebook:
        if aside.is_dir():
            shutil.rmtree(self.folder, ignore_errors=True)
            aside.rename(self.folder)
        return Notebook(self.lesson, self.folder)

    def hand_in(self, path: Path) -> None:
        with (
            replacing(path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, True, 1) as zipped,
        ):
            zipped.writestr(MANIFEST, self.work.model_dump_json(indent=1))
            for page in self.lesson.pages:
                for name in (run_file(page, run) for run in self.on(page).runs):
                    if (self.folder / name).is_file():
                        zipped.write(self.folder / name, name)


def _asks_the_same(page: Page, before: Page | None) -> bool:
    def asked(each: Page) -> object:
        question = each.question
        return each.setups, question and (question.prompt, [c.text for c in question.choices])

    return before is not None and asked(before) == asked(page)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
