"""A study's finished runs on disk: one SQLite file, to which each is committed as it arrives."""

import contextlib
import json
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from rlstudio.engine.snapshot import Curve
from rlstudio.errors import InputError
from rlstudio.storage.formats import require_version
from rlstudio.studies.records import Outcome, Record, read_curves, read_details

FORMAT_VERSION = 1
RUNS_FILE = "runs.sqlite"
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS runs (
        condition TEXT, seed INTEGER, made_with TEXT, outcome TEXT, details BLOB, curves BLOB,
        PRIMARY KEY (condition, seed)
    );
    PRAGMA user_version = {FORMAT_VERSION};
"""
_DAMAGE = (sqlite3.Error, zlib.error, SafetensorError, ValueError, TypeError, IndexError)


class Store:
    """Runs are filed under their condition's digest and their seed. Any thread may call."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RUNS_FILE
        self._lock = threading.Lock()
        with self._guard():
            self._database = sqlite3.connect(self.path, timeout=30, check_same_thread=False)
            self.close = weakref.finalize(self, self._database.close)
            # With a write-ahead log this survives a killed process, and never waits for the disk.
            self._database.execute("PRAGMA synchronous = NORMAL")
            version = self._database.execute("PRAGMA user_version").fetchone()[0]
            if version:
                require_version(version, FORMAT_VERSION, self.path)
            else:
                self._database.executescript(_SCHEMA)

    def add(self, records: Iterable[tuple[str, Record]], made_with: str) -> None:
        rows = [
            (digest, outcome.seed, made_with, json.dumps(outcome), details, curves)
            for digest, (outcome, details, curves) in records
        ]
        with self._guard(), self._database:
            self._database.executemany("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", rows)

    def forget(self, digests: Iterable[str], seeds: int) -> None:
        with self._guard(), self._database:
            rows = [(digest, seeds) for digest in digests]
            self._database.executemany("DELETE FROM runs WHERE condition = ? AND seed < ?", rows)

    def outcomes(self, digest: str, seeds: int, made_with: str | None = None) -> list[Outcome]:
        query = "SELECT made_with, outcome FROM runs WHERE condition = ? AND seed < ? ORDER BY seed"
        with self._guard():
            rows = self._database.execute(query, (digest, seeds))
            return [
                Outcome(*json.loads(text)) for maker, text in rows if made_with in (None, maker)
            ]

    def curves(self, digest: str, seed: int) -> dict[str, Curve]:
        with self._guard():
            return read_curves(self._column("curves", digest, seed))

    def details(self, digest: str, seed: int) -> dict[str, Any]:
        with self._guard():
            return read_details(self._column("details", digest, seed))

    def _column(self, name: str, digest: str, seed: int) -> bytes:
        query = f"SELECT {name} FROM runs WHERE condition = ? AND seed = ?"
        return self._database.execute(query, (digest, seed)).fetchone()[0]

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except InputError:
            raise
        except sqlite3.OperationalError as error:
            raise OSError(f"cannot use {self.path}: {error}") from None
        except _DAMAGE as error:
            remedy = "move it away, and the study runs again"
            raise InputError(f"{self.path} is damaged ({error}); {remedy}") from None
