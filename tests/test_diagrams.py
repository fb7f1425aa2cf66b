"""The diagrams say what the tables say. Only the last test needs Graphviz."""

import runpy
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from intent_runtime.engine.lifecycle.tables import HANDOFF, TABLES, Row

FOLDER = Path(__file__).parent.parent / "diagrams"
STALE = "The diagrams are out of date. Run: python diagrams/generate.py"
generate = SimpleNamespace(**runpy.run_path(str(FOLDER / "generate.py")))
each_table = pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)


def text_of(name):
    return (FOLDER / name).read_text(encoding="utf-8")


def check_picture(svg, table):
    picture = ElementTree.fromstring(svg)
    assert {part.get("data-state") for part in picture.iterfind(".//*[@data-state]")} == {"start", *table.states}
    words = {}
    for text in picture.iterfind(".//{*}text[@data-steps]"):
        for step in text.get("data-steps").split():
            words.setdefault(step, []).append(text.text)
    assert words.keys() == {f"start:{table.birth}", *(f"{row.source}:{row.event}" for row in table.rows)}
    for row in table.rows:
        shown = " ".join(words[f"{row.source}:{row.event}"])
        assert f"{row.event} {row.meaning}" in shown
        assert not row.guard or f"[{row.guard}]" in shown
        assert not row.on or f"on {', '.join(row.triggers)}" in shown


@each_table
def test_the_mermaid_is_up_to_date(table):
    assert text_of(f"{table.name}.mmd") == generate.mermaid(table), STALE


@each_table
def test_the_svg_is_up_to_date(table):
    assert f'data-digest="{generate.digest(table)}"' in text_of(f"{table.name}.svg"), STALE
    assert text_of(f"{table.name}-narrow.svg") == generate.narrow_svg(table), STALE
    check_picture(text_of(f"{table.name}.svg"), table)
    check_picture(text_of(f"{table.name}-narrow.svg"), table)


@each_table
def test_the_readme_shows_each_machine(table):
    assert f"]({table.name}.svg)" in text_of("README.md")


@pytest.mark.parametrize("change", [{"target": "expired"}, {"guard": "not busy"}])
def test_another_target_or_guard_makes_each_stale(change):
    moved = replace(HANDOFF, rows=tuple(replace(r, **change) if r.event == "close" else r for r in HANDOFF.rows))
    assert generate.narrow_svg(moved) != generate.narrow_svg(HANDOFF)
    assert generate.mermaid(moved) != generate.mermaid(HANDOFF)
    assert generate.digest(moved) != generate.digest(HANDOFF)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_a_table_with_a_new_state_is_drawn_whole():
    more = (Row("prepared", "hold", "held", "a <person> reviews"), Row("held", "cancel", "cancelled", "turned down"))
    table = replace(HANDOFF, rows=HANDOFF.rows + more)
    check_picture(generate.svg(table), table)
