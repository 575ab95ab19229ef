import ast
import sys

from rlstudio.paths import PACKAGE

LOADED_BEFORE_ANY_THREAD = {"rlstudio", "PySide6", "pydantic", "numpy", *sys.stdlib_module_names}
LOADED_APART = {"scipy.sparse", "scipy.special", "safetensors.numpy", "llvmlite.binding"}
"""Their packages do not import them."""


def imported_by(path):
    nodes = ast.walk(ast.parse(path.read_text("utf-8")))
    imports = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    for node in sorted(imports, key=lambda node: node.lineno):
        is_from = isinstance(node, ast.ImportFrom)
        yield from [node.module] if is_from else (alias.name for alias in node.names)


def test_a_library_is_imported_before_any_of_its_modules():
    """Python locks a module before its package. If another thread is loading the package and needs
    that module, one of the two gets a half-made library, and keeps it until the app is closed."""
    early = []
    for path in PACKAGE.rglob("*.py"):
        loaded = set(LOADED_BEFORE_ANY_THREAD)
        for name in imported_by(path):
            library, _, module = name.partition(".")
            if module and library not in loaded and name not in LOADED_APART:
                early.append(f"{path.name}: {name}")
            loaded.add(library)
    assert not early
