"""Fills the templates in `resources/templates`."""

from typing import Any

import jinja2

from rlstudio.paths import resource

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(resource("templates")),
    autoescape=jinja2.select_autoescape(["html.jinja"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters["literal"] = lambda value: (
    f"{value:_}" if type(value) is int and value > 9999 else repr(value)
)


def filled(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(values)
