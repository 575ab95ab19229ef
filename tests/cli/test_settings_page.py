from rlstudio.cli.settings import reference
from rlstudio.paths import PACKAGE


def test_the_manual_holds_what_the_settings_command_prints():
    page = (PACKAGE.parent / "docs" / "settings.md").read_text("utf-8")
    assert page == reference(), "run `rlstudio settings > docs/settings.md`"
