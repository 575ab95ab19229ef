import configparser
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import start
from rlstudio.paths import resource

PACKAGING = start.ROOT / "packaging"
_spec = importlib.util.spec_from_file_location("notices", PACKAGING / "notices.py")
notices = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(notices)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="about Linux")


@pytest.mark.parametrize(
    ("licence", "refused"),
    [
        ("GPL-2.0-only", True),
        ("AGPL-3.0-or-later", True),
        ("MIT AND GPL-3.0-only", True),
        ("(MIT OR BSD-2-Clause) AND GPL-3.0-only", True),
        ("GNU General Public License v3 (GPLv3)", True),
        ("MIT AND (GPL-2.0-only OR BSD-3-Clause)", False),
        ("LGPL-3.0-only OR GPL-2.0-only OR GPL-3.0-only", False),
        ("GPL-3.0-or-later WITH GCC-exception-3.1", False),
        ("GNU Library or Lesser General Public License (LGPL)", False),
    ],
)
def test_only_a_licence_that_leaves_no_choice_but_the_gpl_is_refused(licence, refused):
    assert notices.is_gpl_only(licence) == refused


@pytest.mark.parametrize(
    "name",
    [
        "libreadline.so.8",
        "readline.cpython-311-x86_64-linux-gnu.so",
        "libqtvirtualkeyboardplugin.so",
        "libQt6Charts.so.6",
        "Qt6Quick3D.dll",
        "QtGraphs",
        "freesansbold.ttf",
    ],
)
def test_a_gpl_library_fails_the_build(name):
    harmless = [Path("libQt6Widgets.so.6"), Path("QtCore.abi3.so")]
    notices.check([], harmless)
    with pytest.raises(SystemExit, match=name):
        notices.check([], [*harmless, Path(name)])


def test_notices_hold_what_was_collected_with_its_licence_and_nothing_else(tmp_path):
    collected = [Path(importlib.util.find_spec(name).origin) for name in ("PySide6", "tomli_w")]
    notices.write(notices.components(collected, []), "1.2", tmp_path / "notices.txt")
    text = (tmp_path / "notices.txt").read_text(encoding="utf-8")
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in text
    assert "Taneli Hukkinen" in text
    assert "gymnasium" not in text


@on_linux
def test_the_menu_entry_starts_the_program_from_an_awkward_folder(tmp_path):
    folder = tmp_path / "été 100% $HOME"
    shutil.copytree(resource("icons"), folder / "_internal/rlstudio/resources/icons")
    script = shutil.copy(PACKAGING / "linux/add-to-menu.sh", folder)
    data = tmp_path / "data"
    environment = os.environ | {"XDG_DATA_HOME": str(data)}
    subprocess.run(["sh", script], env=environment, check=True)
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(data / "applications/rlstudio.desktop", encoding="utf-8")
    command = entry["Desktop Entry"]["Exec"].replace("\\\\", "\\").replace("%%", "%")
    assert "\\$" in command
    assert shlex.split(command.replace("\\$", "$"))[0] == str(folder / "rlstudio")
    assert "*.rlrun" in (data / "mime/packages/rlstudio.xml").read_text()
    subprocess.run(["sh", script, "--remove"], env=environment, check=True)
    assert not list(data.rglob("rlstudio.*"))


@on_linux
def test_without_the_right_to_install_the_exact_command_is_printed(monkeypatch, capsys):
    monkeypatch.setattr(start, "QT_LIBRARIES", {"libc.so.6": "libc6", "libabsent.so": "absent1"})
    monkeypatch.setattr(start.os, "geteuid", lambda: 1000)
    monkeypatch.setattr(start.shutil, "which", lambda name: name == "apt-get")
    assert not start.provide_qt_libraries()
    assert capsys.readouterr().err.endswith("sudo apt-get install absent1\n")


def test_set_up_repeats_only_after_a_failure_or_a_change(tmp_path, monkeypatch):
    venv, installed, works = tmp_path / ".venv", [], [False]

    def succeeds(*command):
        if "venv" in command:
            start.python_in(venv).parent.mkdir(parents=True)
            start.python_in(venv).touch()
            start.python_in(venv).with_stem("pip").touch()
        elif "pip" in command:
            installed.append(str(command[-1]).removeprefix(str(tmp_path)))
            return works[0]
        return True

    for name, value in {"ROOT": tmp_path, "VENV": venv, "succeeds": succeeds}.items():
        monkeypatch.setattr(start, name, value)
    (tmp_path / "pyproject.toml").write_text("first")
    with pytest.raises(SystemExit, match="pip could not"):
        start.set_up(with_tools=False)
    works[0] = True
    for with_tools in (False, False, True, False, True):
        start.set_up(with_tools)
    (tmp_path / "pyproject.toml").write_text("second")
    start.set_up(with_tools=False)
    assert installed == ["", "", "[dev]", "[dev]"]
