"""Draws each machine from its table: `python diagrams/generate.py`. It needs Graphviz's `dot`.

Events stand on cards that the arrows run through, because `dot` lets labels collide and keeps nodes apart. Each SVG
carries a digest of the DOT text behind it, so that a test with no Graphviz can tell when it is out of date.
"""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple
from xml.etree import ElementTree

from intent_runtime.engine.lifecycle.tables import TABLES, Row, Table

FOLDER = Path(__file__).parent
START = "start"

_SVG = "http://www.w3.org/2000/svg"
# Arial and its stand-ins on other systems have the same widths, so the text fits its card everywhere.
_FONTS = "Arial, Helvetica, Liberation Sans, sans-serif"
_INK, _MUTED, _LINE = "#1f2430", "#555d6b", "#8b93a1"
_WORKING = ("#e8eefc", "#3f63c8")
_FILL_AND_OUTLINE = {
    "accepted": ("#e1f4e8", "#1f8a4c"),
    "failed": ("#fde8e6", "#c7392f"),
    "expired": ("#fdf1d8", "#a8700a"),
    "cancelled": ("#eceef1", "#6b7280"),
    "closed": ("#eceef1", "#6b7280"),
}


class Card(NamedTuple):
    """Events that lead from each of `sources` to one state."""

    sources: list[str]
    target: str
    meanings: dict[str, str]

    def steps(self, *sources: str) -> str:
        """The name of a part of the picture: the steps that light it on the inspect page."""
        return " ".join(f"{source}:{event}" for source in sources or self.sources for event in self.meanings)


def arrows(table: Table) -> dict[tuple[str, str], dict[str, str]]:
    """The events between each two states, with their meanings."""
    grouped: dict[tuple[str, str], dict[str, str]] = {}
    for row in (Row(START, table.birth, table.initial, ""), *table.rows):
        grouped.setdefault((row.source, row.target), {})[row.event] = row.meaning
    return grouped


def cards(table: Table) -> list[Card]:
    found: dict[object, Card] = {}
    for (source, target), meanings in arrows(table).items():
        found.setdefault((target, *meanings.items()), Card([], target, meanings)).sources.append(source)
    return list(found.values())


def mermaid(table: Table) -> str:
    """Mermaid lets long labels and loops cover others. So meanings go in comments, and a loop inside its state."""
    lines = ["stateDiagram-v2", "direction LR"]
    for (source, target), meanings in arrows(table).items():
        lines += [f"%% {event}: {meaning}" for event, meaning in meanings.items() if meaning]
        if source == target:
            lines += [f'state "{source}" as {source}', *(f"{source}: ↺ {event}" for event in meanings)]
        else:
            lines.append(f"{'[*]' if source == START else source} --> {target}: {'<br>'.join(meanings)}")
    lines += [f"{state} --> [*]" for state in table.states if table.is_final(state)]
    return "\n    ".join(lines) + "\n"


def dot(table: Table) -> str:
    """Work runs down the left column, and each ending is a row to the right of it."""
    lines = [
        f"digraph {table.name} {{",
        "graph [rankdir=LR, nodesep=0.24, ranksep=0.6, pad=0.12]",
        f'node [shape=box, style="rounded,filled", fontname=Arial, fontsize=13, fontcolor="{_INK}"]',
        f'edge [arrowsize=0.7, color="{_LINE}"]',
        f'{START} [id={START}, shape=point, width=0.12, color="{_INK}"]',
        *(_state(table, state) for state in table.states),
    ]
    column = [START]
    for index, card in enumerate(cards(table)):
        name, is_final = f"card{index}", table.is_final(card.target)
        lines += _card(name, card, is_final=is_final)
        column += [] if is_final else [name, card.target]
    return "\n".join([*lines, f"{{rank=same {' '.join(column)}}}", "}"])


def _state(table: Table, state: str) -> str:
    fill, outline = _FILL_AND_OUTLINE.get(state, _WORKING)
    rings = 2 if table.is_final(state) else 1
    return f'{state} [id={state}, width=1.15, height=0.44, fillcolor="{fill}", color="{outline}", peripheries={rings}]'


def _card(name: str, card: Card, *, is_final: bool) -> Iterator[str]:
    is_ending = is_final and card.target not in card.sources
    rows = "".join((_wide_row if is_ending else _narrow_row)(*each) for each in card.meanings.items())
    yield (
        f'{name} [id="{card.steps()}", label=<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>, '
        f'fontsize=11, fontcolor="{_MUTED}", '
        'width=0, height=0, margin="0.1,0.06", fillcolor="#f7f8fa", color="#d9dce2"]'
    )
    if card.target in card.sources:
        # The loop of a final state goes above it, out of the way of the other endings.
        upper, lower = (name, card.target) if is_final else (card.target, name)
        yield f'{upper} -> {lower} [id="{card.steps()}", arrowhead=none]'
        yield f'{upper} -> {lower} [id="{card.steps()}", dir={"forward" if is_final else "back"}]'
        yield f"{{rank=same {upper} {lower}}}"
        return
    for source in card.sources:
        ends = f"{source}:e -> {name}:w" if is_ending else f"{source} -> {name}"
        yield f'{ends} [id="{card.steps(source)}", arrowhead=none]'
    yield f'{name} -> {card.target} [id="{card.steps()}", weight=8]'


def _wide_row(event: str, meaning: str) -> str:
    text = "<br/>".join(map(escape, wrap(meaning, 36)))
    return (
        f'<tr><td align="left" valign="top" width="66">{_bold(event)}</td>'
        f'<td align="left" balign="left" width="176">{text}</td></tr>'
    )


def _narrow_row(event: str, meaning: str) -> str:
    return "".join(f"<tr><td>{line}</td></tr>" for line in (_bold(event), *map(escape, wrap(meaning, 20))))


def _bold(event: str) -> str:
    return f'<font color="{_INK}"><b>{event}</b></font>'


def digest(table: Table) -> str:
    return hashlib.sha256(dot(table).encode()).hexdigest()[:16]


def svg(table: Table) -> str:
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot(table), stdout=subprocess.PIPE, encoding="utf-8", check=True)
    picture = ElementTree.fromstring(drawn.stdout)
    picture.attrib |= {"role": "img", "aria-label": f"The states of a {table.name}", "data-digest": digest(table)}
    for group in picture.iter(f"{{{_SVG}}}g"):
        _label(group)
    for text in picture.iter(f"{{{_SVG}}}text"):
        text.set("font-family", _FONTS)
    ElementTree.register_namespace("", _SVG)
    return ElementTree.tostring(picture, encoding="unicode") + "\n"


def _label(group: ElementTree.Element) -> None:
    """Swap Graphviz's ids and tooltips for `data-state` and `data-steps`."""
    name = group.attrib.pop("id")
    group[:] = [child for child in group if child.tag != f"{{{_SVG}}}title"]
    if ":" in name:
        group.set("data-steps", name)
        event = None
        for text in group.findall(f"{{{_SVG}}}text"):
            event = text.text if text.get("font-weight") == "bold" else event
            text.set("data-steps", " ".join(step for step in name.split() if step.endswith(f":{event}")))
    elif group.get("class") == "node":
        group.set("data-state", name)


def main() -> None:
    if not shutil.which("dot"):
        sys.exit("Graphviz's dot is not on PATH. Install Graphviz and run this again.")
    for table in TABLES:
        for suffix, text in (("mmd", mermaid(table)), ("svg", svg(table))):
            (FOLDER / f"{table.name}.{suffix}").write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
