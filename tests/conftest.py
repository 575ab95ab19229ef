import os

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """Tests share the kernel cache, and touch none of the user's other folders."""
    home = tmp_path_factory.mktemp("user")
    for kind in ("config", "data", "log"):
        monkeypatch.setenv(f"RLSTUDIO_{kind.upper()}_DIR", str(home / kind))
