"""Puts the page's sources, the diagrams and a trace's data into one file.

Users' text enters only as JSON in which no `<` is left, and the scripts put it into the page only as text. Should
either slip, the policy still runs nothing but our own script and style, and allows no request.
"""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources import files
from string import Template

from ...adapters.trace.reading import Stories
from ...engine.contract.plain import json_text, without_surrogates
from ...engine.lifecycle.tables import TABLES
from .views import trace_views

_STYLES = ("theme", "layout", "list", "path", "quotes", "outcome", "candidates", "lives")
# They share one module scope, and each uses only those before it.
_SCRIPTS = ("dom", "list", "path", "quotes", "outcome", "candidates", "lives", "detail", "main")


def build_page(stories: Stories, name: str) -> str:
    style = "\n".join(_source(f"transports/page/styles/{each}.css") for each in _STYLES)
    script = "\n".join(_source(f"transports/page/scripts/{each}.js") for each in _SCRIPTS)
    views = trace_views(stories)
    return Template(_source("transports/page/page.html")).substitute(
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        style=style,
        script=script,
        diagrams="\n".join(_diagram(each.name) for each in TABLES),
        listing=_data({"name": without_surrogates(name), "groups": views.groups, "warnings": _warnings(stories)}),
        groups=_lines(views.group_details),
        recognitions=_lines(views.recognitions),
        terms=_lines(views.terms),
    )


def _warnings(stories: Stories) -> list[str]:
    return [without_surrogates(each) for each in stories.warnings]


def _diagram(machine: str) -> str:
    """Both layouts. The style shows the one that the window has room for."""
    pictures = "".join(_source(f"diagrams/{machine}{layout}.svg") for layout in ("", "-narrow"))
    return f'<template id="machine-{machine}">{pictures}</template>'


def _lines(values: Iterable[object]) -> str:
    """One a line, so that the browser decodes only what it shows."""
    return "\n".join(map(_data, values))


def _source(path: str) -> str:
    return files("intent_runtime").joinpath(path).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _data(value: object) -> str:
    return json_text(value).replace("<", "\\u003c")
