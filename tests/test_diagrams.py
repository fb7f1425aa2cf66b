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
    assert picture.get("data-digest") == generate.digest(table), STALE
    assert {part.get("data-state") for part in picture.iterfind(".//*[@data-state]")} == {"start", *table.states}
    words = {}
    for text in picture.iterfind(".//{*}text[@data-steps]"):
        for step in text.get("data-steps").split():
            words.setdefault(step, []).append(text.text)
    rows = {f"{row.source}:{row.event}": f"{row.event} {row.meaning}" for row in table.rows}
    assert {step: " ".join(each) for step, each in words.items()} == {f"start:{table.birth}": table.birth, **rows}


@each_table
def test_the_mermaid_is_up_to_date(table):
    assert text_of(f"{table.name}.mmd") == generate.mermaid(table), STALE


@each_table
def test_the_svg_is_up_to_date(table):
    check_picture(text_of(f"{table.name}.svg"), table)


@each_table
def test_the_readme_shows_each_machine(table):
    assert f"]({table.name}.svg)" in text_of("README.md")


def test_an_arrow_that_moves_makes_both_stale():
    moved = replace(
        HANDOFF, rows=tuple(replace(r, target="expired") if r.event == "close" else r for r in HANDOFF.rows)
    )
    assert generate.mermaid(moved) != generate.mermaid(HANDOFF)
    assert generate.digest(moved) != generate.digest(HANDOFF)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_a_table_with_a_new_state_is_drawn_whole():
    more = (Row("prepared", "hold", "held", "a <person> reviews"), Row("held", "cancel", "cancelled", "turned down"))
    table = replace(HANDOFF, rows=HANDOFF.rows + more)
    check_picture(generate.svg(table), table)
