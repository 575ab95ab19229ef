"""A row of tabs never cuts a title."""

import pytest
from PySide6.QtCore import Qt

from rlstudio.gui.style.widgets.choices import Segmented

TITLES = {name.lower(): name for name in ("Network", "Values", "Policy", "Pseudocode", "Source")}


def in_sight(tabs):
    return [name for name, button in tabs.buttons.items() if not button.visibleRegion().isEmpty()]


@pytest.fixture(params=[True, False], ids=["tabs", "segments"])
def tabs(qtbot, request):
    tabs = Segmented(TITLES, tabs=request.param)
    qtbot.addWidget(tabs)
    tabs.show()
    return tabs


def test_at_any_width_the_titles_in_sight_are_whole_and_hold_the_chosen(tabs, qapp):
    for width in range(tabs.minimumSizeHint().width(), tabs.sizeHint().width() + 20, 9):
        tabs.resize(width, tabs.height())
        for name in TITLES:
            tabs.set_value(name)
            qapp.processEvents()
            shown = [tabs.buttons[each] for each in in_sight(tabs)]
            assert tabs.buttons[name] in shown
            assert tabs.more.isVisible() == (len(shown) < len(TITLES))
            for button in shown + [tabs.more] * tabs.more.isVisible():
                assert button.width() >= button.sizeHint().width()
                assert tabs.rect().contains(button.geometry())


def test_more_offers_the_rest_and_brings_one_into_sight(tabs, qtbot, click):
    tabs.set_refusal("pseudocode", "there is none")
    tabs.buttons["policy"].hide()
    tabs.resize(tabs.minimumSizeHint())
    qtbot.waitUntil(tabs.more.isVisible)
    click(tabs.more)
    offered = {entry.text(): entry for entry in tabs.menu.actions()}
    assert set(offered) == {"Values", "Pseudocode", "Source"}
    assert not offered["Pseudocode"].isEnabled()
    with qtbot.waitSignal(tabs.chosen) as told:
        place = tabs.menu.actionGeometry(offered["Source"]).center()
        qtbot.mouseClick(tabs.menu, Qt.MouseButton.LeftButton, pos=place)
    assert told.args == ["source"]
    qtbot.waitUntil(lambda: in_sight(tabs) == ["source"])


@pytest.mark.parametrize("is_still_there", [True, False])
def test_options_may_change_under_the_open_menu(tabs, qapp, click, is_still_there):
    tabs.resize(tabs.minimumSizeHint().width(), tabs.height())
    qapp.processEvents()
    click(tabs.more)
    tabs.set_options(TITLES if is_still_there else {"network": "Network"})
    tabs.menu.actions()[-1].trigger()
    tabs.menu.close()
    assert tabs.value == ("source" if is_still_there else "network")
