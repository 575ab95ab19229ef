"""Short, seeded versions of benchmarks/robustness.py."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from drawn_experiments import trains_or_is_refused
from fuzzing import FUZZERS, is_read
from kills import survives_a_kill

import rlstudio

ROOT = Path(__file__).parents[2]


def test_drawn_experiments_train_or_are_refused(tmp_path):
    assert 20 < sum(trains_or_is_refused(seed, tmp_path) for seed in range(60)) < 60


@pytest.mark.parametrize("reader", FUZZERS)
def test_a_reader_reads_or_refuses_mutated_input(reader, tmp_path):
    assert 5 < sum(is_read(reader, seed, tmp_path) for seed in range(120)) < 120


@pytest.mark.parametrize("what", ["fuzz", "experiments"])
def test_no_kernel_indexes_out_of_bounds(what):
    command = [sys.executable, "benchmarks/robustness.py", what, "--count", "40"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "bounds checks on" in done.stdout


def test_a_kill_during_a_save_leaves_a_whole_file(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    assert all(survives_a_kill(seed, tmp_path) for seed in range(2))


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    run, path = rlstudio.load("cliff-sarsa"), tmp_path / "run.rlrun"
    run.save(path)
    run.advance(5)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        run.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert rlstudio.load(path).steps == 0


def test_a_damaged_kernel_cache_is_rebuilt(tmp_path):
    script = "from rlstudio.kernels.random import Random; print(Random(0, 'x').normal())"
    environment = os.environ | {"RLSTUDIO_CACHE_DIR": str(tmp_path)}

    def draw():
        return subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)

    first, files = draw(), list(tmp_path.rglob("*.kernel"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:20])
    assert draw() == first
    assert all(file.stat().st_size > 20 for file in files)
