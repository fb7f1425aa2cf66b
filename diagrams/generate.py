"""Draws each machine from its table: `python diagrams/generate.py`. It needs Graphviz's `dot`.

Events stand on cards that the arrows run through, because `dot` lets labels collide and keeps nodes apart. Each SVG
carries a digest of the DOT text behind it, so that a test with no Graphviz can tell when it is out of date.
A second, narrow SVG serves the inspect page on a phone. It is a column of cards, which needs no layout program.
"""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterator
from html import escape
from itertools import islice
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
_INK, _MUTED, _LINE, _GUARD = "#1f2430", "#555d6b", "#8b93a1", "#7a45cf"
_CARD = ("#f7f8fa", "#d9dce2")
_WORKING = ("#e8eefc", "#3f63c8")
_FILL_AND_OUTLINE = {
    "accepted": ("#e1f4e8", "#1f8a4c"),
    "applied": ("#e1f4e8", "#1f8a4c"),
    "unread": ("#fde8e6", "#c7392f"),
    "waiting": ("#fdf1d8", "#a8700a"),
    "dismissed": ("#eceef1", "#6b7280"),
    "failed": ("#fde8e6", "#c7392f"),
    "expired": ("#fdf1d8", "#a8700a"),
    "cancelled": ("#eceef1", "#6b7280"),
    "closed": ("#eceef1", "#6b7280"),
}


class Entry(NamedTuple):
    """One row of a table, as a card shows it."""

    event: str
    meaning: str
    condition: str

    def lines(self, width: int) -> list[tuple[str, str]]:
        """The meaning and the condition, wrapped, each line with its colour."""
        parts = ((self.meaning, _MUTED), (self.condition, _GUARD))
        # `wrap` breaks only at ASCII spaces, so a guard keeps its "not".
        wrapped = ((line, colour) for text, colour in parts for line in wrap(text.replace("[not ", "[not\xa0"), width))
        return [(line.replace("\xa0", " "), colour) for line, colour in wrapped]


class Card(NamedTuple):
    """Events that lead from each of `sources` to one state."""

    sources: list[str]
    target: str
    entries: tuple[Entry, ...]

    def steps(self, *sources: str) -> str:
        """The name of a part of the picture: the steps that light it on the inspect page."""
        steps = (f"{source}:{entry.event}" for source in sources or self.sources for entry in self.entries)
        return " ".join(dict.fromkeys(steps))


def condition(table: Table, row: Row) -> str:
    """A row's triggers and guard as UML writes them. `[else]` marks a row that is taken when no earlier one is."""
    earlier = [each for each in table.rows[: table.rows.index(row)] if each.source == row.source]
    is_fallback = any(set(each.triggers) & set(row.triggers) for each in earlier)
    guard = row.guard or ("else" if is_fallback else "")
    return " ".join(filter(None, (row.on and f"on {', '.join(row.triggers)}", guard and f"[{guard}]")))


def arrows(table: Table) -> dict[tuple[str, str], list[Entry]]:
    """The rows between each two states. Those that differ only in their condition are one entry."""
    grouped = {(START, table.initial): {(table.birth, ""): [""]}}
    for row in table.rows:
        conditions = grouped.setdefault((row.source, row.target), {}).setdefault((row.event, row.meaning), [])
        conditions.append(condition(table, row))
    return {ends: [Entry(*key, " or ".join(each)) for key, each in rows.items()] for ends, rows in grouped.items()}


def cards(table: Table) -> list[Card]:
    found: dict[object, Card] = {}
    for (source, target), entries in arrows(table).items():
        found.setdefault((target, *entries), Card([], target, tuple(entries))).sources.append(source)
    return list(found.values())


def mermaid(table: Table) -> str:
    """Mermaid lets long labels and loops cover others. So meanings go in comments, and a loop inside its state."""
    lines = ["stateDiagram-v2", "direction LR"]
    for (source, target), entries in arrows(table).items():
        lines += [f"%% {each.event}: {each.meaning}" for each in entries if each.meaning]
        labels = [f"{each.event} {each.condition}".strip() for each in entries]
        if source == target:
            lines += [f'state "{source}" as {source}', *(f"{source}: ↺ {label}" for label in labels)]
        else:
            lines.append(f"{'[*]' if source == START else source} --> {target}: {'<br>'.join(labels)}")
    lines += [f"{state} --> [*]" for state in table.states if table.is_final(state)]
    return "\n    ".join(lines) + "\n"


def dot(table: Table) -> str:
    """Work runs down the left column, and each other card is a row to the right of it."""
    lines = [
        f"digraph {table.name} {{",
        "graph [rankdir=LR, nodesep=0.24, ranksep=0.6, pad=0.12]",
        f'node [shape=box, style="rounded,filled", fontname=Arial, fontsize=13, fontcolor="{_INK}"]',
        f'edge [arrowsize=0.7, color="{_LINE}"]',
        f'{START} [id={START}, shape=point, width=0.12, color="{_INK}"]',
        *(_state(table, state) for state in table.states),
    ]
    column = [START]
    named = {f"card{index}": card for index, card in enumerate(cards(table))}
    for state in (state for state in table.states if not table.is_final(state)):
        arrivals = (name for name, card in named.items() if card.target == state and column[-1] in card.sources)
        column += [*islice(arrivals, 1), state]
    for name, card in named.items():
        lines += _card(name, card, is_final=table.is_final(card.target), in_column=name in column)
    return "\n".join([*lines, f"{{rank=same {' '.join(column)}}}", "}"])


def _state(table: Table, state: str) -> str:
    fill, outline = _FILL_AND_OUTLINE.get(state, _WORKING)
    rings = 2 if table.is_final(state) else 1
    return f'{state} [id={state}, width=1.15, height=0.44, fillcolor="{fill}", color="{outline}", peripheries={rings}]'


def _card(name: str, card: Card, *, is_final: bool, in_column: bool) -> Iterator[str]:
    is_wide = not in_column and card.target not in card.sources
    rows = "".join((_wide_row if is_wide else _narrow_row)(each) for each in card.entries)
    yield (
        f'{name} [id="{card.steps()}", label=<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>, '
        f'fontsize=11, fontcolor="{_MUTED}", '
        f'width=0, height=0, margin="0.1,0.06", fillcolor="{_CARD[0]}", color="{_CARD[1]}"]'
    )
    if card.target in card.sources:
        # The loop of a final state goes above it, out of the way of the other endings.
        upper, lower = (name, card.target) if is_final else (card.target, name)
        yield f'{upper} -> {lower} [id="{card.steps()}", arrowhead=none]'
        yield f'{upper} -> {lower} [id="{card.steps()}", dir={"forward" if is_final else "back"}]'
        yield f"{{rank=same {upper} {lower}}}"
        return
    for source in card.sources:
        ends = f"{source}:e -> {name}:w" if is_wide else f"{source} -> {name}"
        yield f'{ends} [id="{card.steps(source)}", arrowhead=none]'
    if is_wide and not is_final:
        # The arrow leads back into the left column. It is given backwards, so that `dot` keeps the columns as they are.
        yield f'{card.target} -> {name} [id="{card.steps()}", dir=back]'
    else:
        yield f'{name}{":e" if is_wide else ""} -> {card.target} [id="{card.steps()}", weight=8]'


def _wide_row(entry: Entry) -> str:
    text = "<br/>".join(_coloured(*line) for line in entry.lines(36))
    return (
        f'<tr><td align="left" valign="top" width="66">{_bold(entry.event)}</td>'
        f'<td align="left" balign="left" width="190">{text}</td></tr>'
    )


def _narrow_row(entry: Entry) -> str:
    lines = (_bold(entry.event), *(_coloured(*line) for line in entry.lines(20)))
    return "".join(f"<tr><td>{line}</td></tr>" for line in lines)


def _coloured(text: str, colour: str) -> str:
    return f'<font color="{colour}">{escape(text)}</font>'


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
            if text.get("fill") == _GUARD:
                text.set("class", "guard")
            text.set("data-steps", " ".join(step for step in name.split() if step.endswith(f":{event}")))
    elif group.get("class") == "node":
        group.set("data-state", name)


def narrow_svg(table: Table) -> str:
    """Each state that has a way out, with its cards under it. Each card's arrow ends in a copy of its target."""
    width, spine, left, right, tip, pitch = 350, 12, 22, 250, 264, 15
    parts: list[str] = []
    top = 4
    for source in dict.fromkeys(source for source, _ in arrows(table)):
        if source == START:
            parts.append(
                f'<g class="node" data-state="{START}"><ellipse cx="{spine}" cy="{top + 5}" rx="5" ry="5"/></g>'
            )
        else:
            parts.append(_state_box(table, source, 4, top))
        root = top + (10 if source == START else 28)
        top = root + 6
        for target, entries in ((ends[1], each) for ends, each in arrows(table).items() if ends[0] == source):
            steps = Card([source], target, tuple(entries)).steps()
            lines = [(each.event, *line) for each in entries for line in [(each.event, _INK), *each.lines(36)]]
            height = pitch * len(lines) + 10
            middle = top + height // 2
            texts = "".join(
                _text(text, left + 8, top + pitch * number + 1, colour, f"{source}:{event}")
                for number, (event, text, colour) in enumerate(lines, 1)
            )
            parts += [
                f'<g class="edge" data-steps="{steps}">'
                f'<path fill="none" stroke="{_LINE}" d="M{spine},{root} V{middle} H{left} M{right},{middle} h9"/>'
                f'<polygon fill="{_LINE}" points="{tip - 6},{middle - 3} {tip},{middle} {tip - 6},{middle + 3}"/></g>',
                f'<g class="node" data-steps="{steps}">{_box(left, top, right - left, height, *_CARD)}{texts}</g>',
                _state_box(table, target, tip + 3, middle - 14, after=steps),
            ]
            top += height + 8
        top += 8
    heading = f'role="img" aria-label="The states of a {table.name}" font-family="{_FONTS}" font-size="12"'
    return "\n".join(
        [f'<svg xmlns="{_SVG}" class="narrow" viewBox="0 0 {width} {top - 12}" {heading}>', *parts, "</svg>\n"]
    )


def _state_box(table: Table, state: str, x: int, y: int, after: str = "") -> str:
    fill, outline = _FILL_AND_OUTLINE.get(state, _WORKING)
    ring = _box(x - 3, y - 3, 84, 34, "none", outline) if table.is_final(state) else ""
    reached = f' data-after="{after}"' if after else ""
    name = f'<text x="{x + 39}" y="{y + 18}" text-anchor="middle" font-size="13">{state}</text>'
    return f'<g class="node" data-state="{state}"{reached}>{_box(x, y, 78, 28, fill, outline)}{ring}{name}</g>'


def _box(x: int, y: int, width: int, height: int, fill: str, outline: str) -> str:
    """A path, as Graphviz draws its boxes, so that one style serves both layouts."""
    across, down = width - 16, height - 16
    outline_path = f"M{x + 8},{y} h{across} q8,0 8,8 v{down} q0,8 -8,8 h{-across} q-8,0 -8,-8 v{-down} q0,-8 8,-8"
    return f'<path fill="{fill}" stroke="{outline}" d="{outline_path}"/>'


def _text(text: str, x: int, y: int, colour: str, step: str) -> str:
    style = {_INK: ' font-weight="bold"', _GUARD: ' class="guard"'}.get(colour, "")
    return f'<text x="{x}" y="{y}" fill="{colour}"{style} data-steps="{step}">{escape(text)}</text>'


def main() -> None:
    if not shutil.which("dot"):
        sys.exit("Graphviz's dot is not on PATH. Install Graphviz and run this again.")
    for table in TABLES:
        for suffix, text in ((".mmd", mermaid(table)), (".svg", svg(table)), ("-narrow.svg", narrow_svg(table))):
            (FOLDER / f"{table.name}{suffix}").write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
