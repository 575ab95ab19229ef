"""Figures are drawn without pyplot, in one font."""

from PyInstaller.utils.hooks import collect_data_files, collect_delvewheel_libs_directory

_WANTED = ["matplotlibrc", "stylelib", "fonts/ttf/DejaVuSans.ttf", "fonts/ttf/Last*"]
datas = collect_data_files("matplotlib", includes=[f"mpl-data/{name}" for name in _WANTED])
datas, binaries = collect_delvewheel_libs_directory("matplotlib", datas=datas)
