"""What is dictated or written in groups: digits one by one, spelled letters, "dot" and "at", telephone numbers, IBANs.

Such a run may be joined, but only whole. Where it can be nothing else, no piece of it is a value either.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..quotes.edges import pattern
from .lines import Line

_HAN_DIGITS = str.maketrans("零一二三四五六七八九幺", "01234567891")
_KANA_DIGITS = ("ゼロ", "イチ", "ニ", "サン", "ヨン", "ゴ", "ロク", "ナナ", "ハチ", "キュウ")
_ATOM = pattern(rf"{'|'.join(_KANA_DIGITS)}|[零一二三四五六七八九幺]|[^\W_\u3040-\u9fff]++(?:[._@][^\W_]++)*+")
_GROUPED = pattern(
    r"(?<![\w.:/@-])(?:\(?\+ ?)?\(?\d++(?:(?:\) ?-?| ?\(| - |[ .\u00a0–/-])\d++)++(?![:@]\w|[a-z])", re.ASCII
)
_NO_TELEPHONE = pattern(
    r"\d{4}[-./]\d\d?[-./]\d\d?(?: .*)?|\d\d?[-./]\d\d?[-./]\d{2,4}(?: .*)?"
    r"|\d+\.\d+|\d+0 ?[-–] ?\d+0|\d{1,3}(?:\.\d{1,3}){3}"
)
_IBAN = pattern(r"\b[a-z]{2}\d\d(?: (?:[a-z]{4}(?= \d)|[a-z]{0,3}\d[a-z\d]{0,3})(?<![a-z\d]{5})){3,8}\b")
_CODE = pattern(
    r"\b(?:[A-Z]{1,4}|[A-Z]{0,8}\d[A-Z\d]{0,12})(?: (?:[A-Z]{1,4}|[A-Z]{0,8}\d[A-Z\d]{0,12})){1,8}\b(?![-./]\w)",
    re.ASCII,
)
_MAX_DIGITS = 24


class Run(NamedTuple):
    start: int
    end: int
    joined: str
    """In lower case, with no separators but the symbols that were said and a leading plus."""
    is_one: bool
    """Whether it is surely one thing, and not a list."""


class _Atom(NamedTuple):
    start: int
    end: int
    text: str
    kind: Literal["digit", "said", "digits", "letter", "symbol", "word"]
    """`said` is a digit in words."""


def read_runs(line: Line) -> list[Run]:
    atoms = list(_atoms(line))
    found = [*_grouped(line), *_codes(line), *_spelled(line, atoms), *_addresses(line, atoms)]
    runs: list[Run] = []
    whole = (0, 0)
    for run in sorted(found, key=lambda each: (each.start, -each.end)):
        # The digits at the end of an IBAN are no number of their own.
        if run.end > whole[1] or run[:2] == whole:
            runs.append(run)
            whole = (run.start, run.end) if run.is_one else whole
    return runs


def _grouped(line: Line) -> Iterator[Run]:
    for found in _GROUPED.finditer(line.plain):
        written = found[0]
        is_international = "+" in written
        groups = re.findall(r"\d+", written.replace("(0)", " ") if is_international or written[:2] == "00" else written)
        digits = "".join(groups)
        if not 6 <= len(digits) <= _MAX_DIGITS or _NO_TELEPHONE.fullmatch(written):
            continue
        if written.startswith("(") and ")" not in written:
            written = written[1:]
        is_marked = is_international or ")" in written
        if is_marked or len(digits) > 6 or set(written) <= set("0123456789 "):
            is_one = is_marked or _is_one_number(written, groups)
            yield Run(found.end() - len(written), found.end(), "+" * is_international + digits, is_one)


def _is_one_number(written: str, groups: list[str]) -> bool:
    """Items of a list are as long as each other, or short. The groups of a telephone or card number are neither."""
    lengths = [len(group) for group in groups]
    if len(set(re.findall(r"\D+", written))) > 1 or re.fullmatch(r"\d{1,3}(?: \d{3})+", written):
        return False
    if written[0] == "0" and sum(lengths) >= 9:
        return len(set(lengths)) > 1 or lengths[0] < 5
    return (
        len(groups) > 2 and sum(lengths) >= 9 and 2 < max(lengths) < 7 and (len(set(lengths)) > 1 or lengths == [4] * 4)
    )


def _codes(line: Line) -> Iterator[Run]:
    for found in _IBAN.finditer(line.plain):
        yield Run(*found.span(), found[0].replace(" ", ""), True)
    for found in _CODE.finditer(line.cased):
        # A label in capitals may stand before a code, as in "VAT GB 123 4567 89".
        for start in {found.start(), found.start() + len(re.findall("^(?:[A-Z]{2,} )?", found[0])[0])}:
            code = line.plain[start : found.end()]
            if " " in code and re.search(r"\d", code) and re.search("[a-z]", code):
                yield Run(start, found.end(), code.replace(" ", ""), False)


def _atoms(line: Line) -> Iterator[_Atom]:
    language, text, at, repeat = line.language, line.plain, 0, None
    while found := _ATOM.search(text, at):
        (start, end), word = found.span(), found[0]
        if (
            symbol := language["symbol"].after(text, at) or language["symbol"].at(text, start)
        ) and symbol.start <= start:
            atom = _Atom(symbol.start, symbol.end, symbol.sense, "symbol")
        elif word.isdecimal():
            atom = _Atom(start, end, word, "digit" if len(word) == 1 else "digits")
        elif (digit := _digit(line, word)) is not None:
            atom = _Atom(start, end, digit, "said")
        else:
            is_letter = len(word) == 1 and word.isascii() and text[start - 1 : start] != "'"
            atom = _Atom(start, end, word, "letter" if is_letter else "word")
        at = atom.end
        if repeat and atom.kind in ("digit", "said", "letter") and atom.start == repeat.end + 1:
            kind = "letter" if atom.kind == "letter" else "said"
            yield from [atom._replace(start=repeat.start, kind=kind)] * int(language["repeat"].senses[repeat.text])
            repeat = None
            continue
        if repeat:
            yield repeat
        repeat = atom if word in language["repeat"] else None
        if repeat is None:
            yield atom


def _digit(line: Line, word: str) -> str | None:
    if word in _KANA_DIGITS:
        return str(_KANA_DIGITS.index(word))
    if len(word) == 1 and (digit := word.translate(_HAN_DIGITS)) != word:
        return digit
    if len(word) > 1 and (digit := line.language["digit"].senses.get(word)):
        return digit
    number = line.language.number(word) if len(word) < 8 else None
    return str(number.value) if number and number.value < 10 and not number.is_ordinal else None


def _chains(line: Line, atoms: list[_Atom], kinds: tuple[str, ...], gaps: tuple[str, ...]) -> Iterator[list[_Atom]]:
    """The longest runs of atoms of some kinds, with only certain gaps between them."""
    chain: list[_Atom] = []
    for atom in atoms:
        if chain and (atom.kind not in kinds or line.plain[chain[-1].end : atom.start] not in gaps):
            yield chain
            chain = []
        if atom.kind in kinds:
            chain.append(atom)
    if chain:
        yield chain


def _spelled(line: Line, atoms: list[_Atom]) -> Iterator[Run]:
    for chain in _chains(line, atoms, ("digit", "said", "digits", "letter"), ("", " ", "-", ", ")):
        kinds = [atom.kind for atom in chain]
        if not 3 <= len(chain) <= 2 * _MAX_DIGITS or len(chain) - kinds.count("digits") < 2:
            continue
        written = line.plain[chain[0].start : chain[-1].end]
        # "1, 2, 3" is a list, "2027-3-1" a date, and the 三五 of 十三五 part of a number.
        if ("said" not in kinds and ("," in written or ("-" in written and "digits" in kinds))) or _in_numeral(
            line, chain
        ):
            continue
        # "A" and "I" at an end may be words of the sentence.
        first, last = (int(chain[at].kind == "letter" and chain[at].text in "aiy") for at in (0, -1))
        for start, stop in {(0, 0), (first, 0), (0, last), (first, last)}:
            if len(part := chain[start : len(chain) - stop]) < 3:
                continue
            is_core = (start, stop) == (first, last) and "digits" not in kinds and written.count(",") < len(part) - 1
            is_one = is_core and len(part) >= (3 if "said" in kinds else 4)
            joined = "".join(atom.text for atom in part)
            for text in {joined, joined.replace("o", "0") if set(joined) <= set("0123456789o") else joined}:
                yield Run(part[0].start, part[-1].end, text, is_one)


def _in_numeral(line: Line, chain: list[_Atom]) -> bool:
    around = line.plain[max(chain[0].start - 1, 0) : chain[-1].end + 1]
    return re.search("[十百千万亿点]", around) is not None


def _addresses(line: Line, atoms: list[_Atom]) -> Iterator[Run]:
    """Words with a said symbol between each two: kim dot lee at example dot com."""
    if all(atom.kind != "symbol" for atom in atoms):
        return
    short = ("digit", "said", "digits", "letter")
    for chain in _chains(line, atoms, (*short, "symbol", "word"), ("", " ")):
        run: list[_Atom] = []
        for atom in chain:
            last = run[-1] if run else None
            # Letters that are spelled out, and digits after a name, stay together.
            goes_on = last is not None and (
                (last.kind == "symbol") != (atom.kind == "symbol")
                or (atom.kind in short and last.kind in short)
                or (atom.kind in short[:3] and last.kind == "word" and not any(each.text == "@" for each in run[-64:]))
            )
            if not goes_on:
                yield from _address(line, run)
                run = []
            run.append(atom)
        yield from _address(line, run)


def _address(line: Line, run: list[_Atom]) -> Iterator[Run]:
    if run and run[-1].kind == "symbol":
        run = run[:-1]
    # Only the last "at" can be an @, and not after "me" or "it".
    ats = [index for index, atom in enumerate(run) if atom.text == "@"]
    if ats and (ats[-1] == 0 or run[ats[-1] - 1].text in line.language["not_a_name"]):
        run = run[ats[-1] + 1 :]
    elif len(ats) > 1:
        run = run[ats[-2] + 1 :]
    joined = "".join(atom.text for atom in run)
    has_domain = re.search(r"@[^@]+\.[^\W\d]{2,}$", joined[-256:]) is not None
    if any(atom.kind == "symbol" for atom in run) and ("@" not in joined or has_domain):
        is_one = has_domain or re.search(r"\.(?:com|org|net)$", joined) is not None
        if not re.fullmatch(r"[\d.]+", joined) or line.plain[run[0].start].isascii():
            yield Run(run[0].start, run[-1].end, joined, is_one)
