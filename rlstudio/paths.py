"""Where the bundled resources and the user's own folders are."""

import os
from pathlib import Path
from typing import Literal

import platformdirs

PACKAGE = Path(__file__).parent


def resource(*parts: str) -> Path:
    """A bundled file: inside the package once installed, beside it in a checkout."""
    installed = PACKAGE / "resources"
    return (installed if installed.is_dir() else PACKAGE.parent / "resources").joinpath(*parts)


def user_folder(kind: Literal["cache", "config", "data", "log"]) -> Path:
    """One of the user's folders, which may not exist yet. RLSTUDIO_<KIND>_DIR moves it."""
    chosen = os.environ.get(f"RLSTUDIO_{kind.upper()}_DIR")
    return Path(chosen or getattr(platformdirs, f"user_{kind}_dir")("rlstudio", appauthor=False))


def unsaved_folder() -> Path:
    """Holds autosaves and rescued runs, which the window offers back."""
    return user_folder("data") / "unsaved"
