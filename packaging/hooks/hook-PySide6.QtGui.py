"""Collects only the plugins that a desktop needs, so the others' libraries stay out too."""

import re
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

WANTED = re.compile(
    r"/plugins/(platforms/(lib)?q(xcb|wayland|offscreen|windows|cocoa)"
    r"|imageformats/(lib)?q(svg|ico|gif|jpeg)|platforminputcontexts/lib(compose|ibus)"
    r"|iconengines|platformthemes|styles|wayland-decoration-client"
    r"|wayland-shell-integration/libxdg)"
)

hiddenimports, _plugins, _translations = add_qt6_dependencies(__file__)
binaries = [plugin for plugin in _plugins if WANTED.search(Path(plugin[0]).as_posix())]
