#!/usr/bin/env python3
"""Builds the standalone app in dist/, runs its self-test, and packs it for download."""

import argparse
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import start  # noqa: E402
from rlstudio import __version__  # noqa: E402
from rlstudio.kernels.shipped import compiling_for, targets  # noqa: E402

WORK, DIST = start.ROOT / "build", start.ROOT / "dist"
PYTHON = start.python_in(WORK / "venv")
PINS = HERE / "constraints.txt"
FOLDER, BUNDLE = DIST / "rlstudio", DIST / "RL Studio.app"
NOTICES = "THIRD-PARTY-NOTICES.txt"
# Stripping would damage the libraries in the wheels' .libs folders, whose headers were patched.
STRIPPED = ("*.cpython-*.so", "*.abi3.so", "libtorch*", "libllvm*", "libpython*", "libicu[iu]*")
SYSTEM = {"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform]
_STARTED = time.monotonic()


def announce(step: str) -> None:
    print(f"[{time.monotonic() - _STARTED:4.0f} s] {step}", flush=True)


def run(*command: str | Path, **variables: str) -> None:
    """Run away from the checkout, with none of the user's Python or numba settings."""
    foreign = ("PYTHON", "NUMBA_", "QT_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    if status := subprocess.call(command, cwd=WORK, env=kept | variables):
        raise SystemExit(f"This failed with status {status}: {' '.join(map(str, command))}")


def provide_tools() -> bool:
    if SYSTEM != "linux":
        return True
    missing = [] if all(map(shutil.which, ("objdump", "strip", "xz"))) else ["binutils", "xz-utils"]
    # Debian's Python runs without its shared library, which PyInstaller needs.
    if not Path(*sysconfig.get_config_vars("LIBDIR", "INSTSONAME")).exists():
        missing.append(f"libpython{sysconfig.get_python_version()}")
    return not missing or start.install_system_packages(missing)


def make_environment(args: argparse.Namespace) -> None:
    announce("Making a clean environment")
    if not args.reuse:
        start.make_venv(WORK / "venv")
    # By a relative path, since uv splits an absolute one at its spaces.
    pins = [] if args.pin else ["--constraint", os.path.relpath(PINS, WORK)]
    install = [PYTHON, "-m", "pip", "install", "--no-compile"]
    if args.uv:
        install = ["uv", "pip", "install", "--python", PYTHON, "--torch-backend=cpu"]
    run(*install, "--quiet", *pins, start.ROOT, "pyinstaller")
    if list((WORK / "venv").glob("**/site-packages/torch/lib/*torch_cuda*")):
        raise SystemExit("pip chose torch's CUDA build. Install uv, and build again with --uv.")
    if args.pin:
        listed = [PYTHON, "-I", "-m", "pip", "freeze", "--exclude", "rlstudio"]
        lines = subprocess.check_output(listed, text=True).replace("+cpu", "")
        PINS.write_text(f"# Written by `python3 packaging/build.py --pin`.\n{lines}")


def compile_kernels() -> None:
    shutil.rmtree(WORK / "kernels", ignore_errors=True)
    for target in targets():
        announce(f"Compiling the kernels for {target}")
        variables = compiling_for(target) | {"RLSTUDIO_CACHE_DIR": str(WORK)}
        run(PYTHON, "-m", "rlstudio", "compile", **variables)


def freeze() -> None:
    announce("Collecting the program")
    shutil.rmtree(DIST, ignore_errors=True)
    places = ["--distpath", DIST, "--workpath", WORK / "pyinstaller"]
    options = ["--clean", "--noconfirm", "--log-level=WARN", *places]
    run(PYTHON, "-m", "PyInstaller", *options, HERE / "rlstudio.spec", RLSTUDIO_BUILD_DIR=str(WORK))
    if SYSTEM == "windows":
        shutil.copy(WORK / NOTICES, FOLDER)
    elif SYSTEM == "linux":
        (FOLDER / NOTICES).symlink_to(f"_internal/rlstudio/resources/{NOTICES}")
        shutil.copy(HERE / "linux" / "add-to-menu.sh", FOLDER)
        shrink()


def shrink() -> None:
    """Drop debugging symbols, and keep once each library that several wheels bring."""
    found = (path for name in STRIPPED for path in FOLDER.rglob(name))
    run("strip", "--strip-unneeded", *(path for path in found if not path.is_symlink()))
    kept: dict[str, Path] = {}
    for path in sorted(FOLDER.glob("_internal/*.libs/*")):
        # Their names hold a hash of their contents.
        if (first := kept.setdefault(path.name, path)) != path:
            path.unlink()
            path.symlink_to(os.path.relpath(first, path.parent))


def self_test() -> None:
    announce("Running its self-test")
    program = BUNDLE / "Contents/MacOS/rlstudio" if SYSTEM == "macos" else FOLDER / "rlstudio"
    with tempfile.TemporaryDirectory() as cache:
        run(program, "self-test", RLSTUDIO_CACHE_DIR=cache)
        if compiled := sorted(path.name for path in Path(cache).glob("kernels/*")):
            print(f"Warning: these were not shipped, and had to compile: {', '.join(compiled)}")


def pack() -> list[Path]:
    announce("Packing")
    machine = platform.machine().lower().replace("amd64", "x86_64")
    name = f"rlstudio-{__version__}-{SYSTEM}-{machine}"
    if SYSTEM == "linux":
        archive = DIST / f"{name}.tar.xz"
        ownership = ["--owner=0", "--group=0", "--mode=u+rwX,go+rX,go-w", "--sort=name"]
        packer = "--use-compress-program=xz --threads=0 --x86 --lzma2=preset=4"
        run("tar", "--create", "--file", archive, packer, *ownership, "-C", DIST, FOLDER.name)
        return [archive]
    archive = DIST / f"{name}.zip"
    if SYSTEM == "macos":  # ditto keeps the bundle's links and signatures
        run("ditto", "-c", "-k", "--keepParent", BUNDLE, archive)
        return [archive]
    shutil.make_archive(str(DIST / name), "zip", DIST, FOLDER.name)
    return [archive, *make_installer(f"{name}-setup")]


def make_installer(name: str) -> list[Path]:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Inno Setup 6")
    if not (compiler := shutil.which("iscc") or shutil.which("iscc", path=usual)):
        print("Warning: Inno Setup 6 is not installed, so there is no installer.")
        return []
    names = {"Version": __version__, "Folder": FOLDER, "Icon": WORK / "rlstudio.ico"}
    defined = [f"/D{key}={value}" for key, value in names.items()]
    run(compiler, "/Q", f"/O{DIST}", f"/F{name}", *defined, HERE / "windows" / "installer.iss")
    return [DIST / f"{name}.exe"]


def write_checksum(download: Path) -> None:
    with download.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    Path(f"{download}.sha256").write_text(f"{digest}  {download.name}\n", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--check", action="store_true", help="then try the download in a bare Debian; needs root")
    add("--reuse", action="store_true", help="keep the last build's environment, to save time")
    add("--pin", action="store_true", help="take the newest versions, and pin those")
    add("--uv", action="store_true", help="install with uv, which can find torch's CPU build")
    args = parser.parse_args()
    if args.check and (SYSTEM != "linux" or os.geteuid()):
        parser.error("--check needs Linux, as root")
    # The build bundles some of Qt's system libraries, so it cannot go on without them.
    if not start.provide_qt_libraries() or not provide_tools():
        raise SystemExit(1)
    WORK.mkdir(exist_ok=True)
    make_environment(args)
    compile_kernels()
    freeze()
    self_test()
    unpacked = sum(path.lstat().st_size for path in FOLDER.rglob("*"))
    downloads = pack()
    for download in downloads:
        write_checksum(download)
        size = f"{download.stat().st_size / 1e6:.0f} MB, {unpacked / 1e6:.0f} MB unpacked"
        announce(f"Built {download}: {size}")
    if args.check:
        run(PYTHON, HERE / "bare_root.py", downloads[0])


if __name__ == "__main__":
    main()
