"""Whether a call, a file or a shell line is what a prohibition `forbids`.

Rules are plain JSON here, and only the standard library is imported, because a hook runs this before every tool call.
Where a match is in doubt it counts: a false match costs one question, and a missed one breaks the user's rule.
The shell is read, never run, so a variable, an alias or a script hides what it does.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, cast

Json = Mapping[str, Any]

# Arguments under these names are text to store or send. Such a text may mention a command without running it.
_PROSE_KEYS = {"body", "comment", "content", "contents", "description", "message", "new_string", "old_string", "text"}
_TOKEN = r"""(?sx)
    (?P<comment>\#[^\n]*) | <<-?[ \t]*['"\\]?(?P<heredoc>\w+)['"]? | (?P<write>&?>[>|]?(?!&)) | (?P<read><+|>&[\d-]*)
    | (?P<end>[;&|()`\n]) | \\\n | (?P<word>(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()`<>])++)"""
_QUOTED = r"""(?s)'([^']*)'|"((?:\\.|[^"\\])*+)"|\\([^\w.])"""
_SHELLS = {"sh", "bash", "zsh", "dash", "fish", "eval", "ssh", "su", "pwsh", "powershell", "cmd"}
_WRAPPERS = {"sudo", "env", "command", "time", "nohup", "xargs", "exec", "git", "then", "do", "else", "{", "!"}
_REMOVERS = {"rm", "rmdir", "unlink", "shred", "del", "remove-item"}
_WRITERS = {"tee", "touch", "truncate", "mkdir", "chmod", "chown", "restore", "checkout", "set-content", "out-file"}
_COPIERS = {"cp", "install", "ln", "rsync", "mv"}
_MAX_NESTING = 3
_ID = r"(?:^|[_ -])(?i:id)$|[a-z](?:Id|ID)$|(?i:order|booking|ticket|invoice)[_ -]?(?i:no|number)$"
# One person has many things, so the same customer does not make two calls about the same thing.
_OF_A_PERSON = r"(?i)account|client|customer|member|owner|patient|session|tenant|user"


def prohibitions(effective: Json, *, resumed: bool = False) -> list[Json]:
    """The prohibitions in force anywhere in a state. `resumed` says that a later message has ended any suspension."""
    found = [
        each
        for each in effective.get("constraints", ())
        if each["kind"] == "prohibition" and (resumed or not each.get("suspended"))
    ]
    for goal in (*effective.get("intents", ()), *effective.get("children", ())):
        found += prohibitions(goal, resumed=resumed)
    return found


def forbids_call(rule: Json, action: str | None, values: Json) -> bool:
    """Whether the rule's action and values both match this call, or one of its paths or commands does."""
    forbids: Json = rule.get("forbids") or {}
    named, wanted = forbids.get("action"), cast(Json, forbids.get("values") or {})
    if (named or wanted) and (not named or _alike(named, action)):
        # A value that the rule names itself says more than the goal that the rule came with.
        origin = {**rule.get("origin", {}).get("values", {}), **wanted}
        has_values = all(key in values and _alike(each, values[key]) for key, each in wanted.items())
        if has_values and not contradicts(origin, values):
            return True
    if not (forbids.get("paths") or forbids.get("commands")):
        return False
    return any(forbids_command(rule, text) or forbids_path(rule, text) for text in _arguments(values))


def contradicts(known: Json, values: Json) -> bool:
    """Whether the two are about different things.

    Where both have ids, those decide: order A1 is the same order whatever the amount or the reason.
    """
    shared = [key for key, each in known.items() if each is not None and values.get(key) is not None]
    ids = [key for key in shared if re.search(_ID, key) and not re.search(_OF_A_PERSON, key)]
    return any(not _alike(known[key], values[key]) for key in ids or shared)


def forbids_path(rule: Json, path: str, cwd: str = "") -> bool:
    """Whether writing this file breaks the rule. A rule's path matches at any depth, with all that lies under it."""
    steps, outside = _located(path, cwd)
    for pattern in map(_steps, _listed(rule, "paths")):
        # One name in the folders above the working one is chance: a project may lie in /srv/db/shop.
        first = max(outside - 1, 0) if len(pattern) == 1 else 0
        if pattern and _stands_in(pattern, steps[first:]):
            return True
    return False


def forbids_command(rule: Json, line: str, cwd: str = "") -> bool:
    """Whether a shell line runs one of the rule's commands, or plainly writes to one of its paths."""
    patterns = [words for each in _listed(rule, "commands") for words, _ in _commands(each) if words]
    if not (patterns or _listed(rule, "paths")):
        return False
    folder = earlier = ""
    for words, redirected in _commands(line):
        if any(_in_order(pattern, words) for pattern in patterns):
            return True
        if words in (["cd", "-"], ["popd"]):
            folder, earlier = earlier, folder
        elif words[1:] and words[0] in ("cd", "pushd"):
            folder, earlier = posixpath.join(folder, words[-1])[-4096:], folder
        written, removed = _files_changed(words)
        if any(forbids_path(rule, posixpath.join(folder, each), cwd) for each in (*redirected, *written, *removed)):
            return True
        if any(_lies_above(rule, posixpath.join(folder, each), cwd) for each in removed):
            return True
    return False


def _listed(rule: Json, key: str) -> list[str]:
    return cast(Json, rule.get("forbids") or {}).get(key) or []


def _alike(ruled: Any, given: Any) -> bool:
    """Equal but for letter case and for how a number is written. A list stands for any of its items."""
    if isinstance(ruled, list) and ruled:
        return any(_alike(each, given) for each in cast(list[Any], ruled))
    if isinstance(given, list) and given:
        return any(_alike(ruled, each) for each in cast(list[Any], given))
    if isinstance(ruled, dict) and isinstance(given, dict):
        parts = cast(Json, given)
        return all(key in parts and _alike(each, parts[key]) for key, each in cast(Json, ruled).items())
    return spelling(ruled).strip().casefold() == spelling(given).strip().casefold()


def spelling(scalar: Any) -> str:
    """A scalar as text in which 5, 5.0 and "5.00" are one. Leading zeros stay, since they make a code."""
    text = str(scalar)
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", text) else text


def _arguments(value: Any) -> Iterator[str]:
    """Each string of a call that may be a path or a command. A list of strings may be one command's words."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        members = {key: each for key, each in cast(Json, value).items() if key not in _PROSE_KEYS}
        # A tool may take files as keys, and a program apart from its arguments.
        yield from (key for key in members if "/" in key or "." in key)
        if isinstance(members.get("args"), list):
            members["args"] = [*(each for each in members.values() if isinstance(each, str)), *members["args"]]
        for each in members.values():
            yield from _arguments(each)
    elif isinstance(value, list):
        items = cast(list[Any], value)
        yield " ".join(each for each in items if isinstance(each, str))
        for each in items:
            yield from _arguments(each)


def _steps(path: str) -> list[str]:
    """Without letter case, as the file systems of macOS and Windows are."""
    steps = posixpath.normpath(path.strip().replace("\\", "/")).casefold().split("/")
    return [each for each in steps if each not in ("", ".", "..", "~")]


def _located(path: str, cwd: str) -> tuple[list[str], int]:
    """A path's steps, and how many of them only lead to the working folder."""
    path, base = path.replace("\\", "/"), _steps(cwd)
    steps = _steps(path if path[1:2] == ":" or path[:1] == "~" else posixpath.join(cwd.replace("\\", "/"), path))
    return steps, len(base) if steps[: len(base)] == base else 0


def _stands_in(pattern: list[str], steps: list[str]) -> bool:
    """Whether the pattern matches a run of the steps. `**` stands for any number of them."""
    ends = set(range(len(steps) + 1))
    for part in pattern:
        if part == "**":
            ends = set(range(min(ends), len(steps) + 1))
        elif not (ends := {at + 1 for at in ends if at < len(steps) and _fits(steps[at], part)}):
            return False
    return True


def _fits(step: str, part: str) -> bool:
    # A folder may really be called `[id]`.
    return step == part or fnmatchcase(step, part)


def _lies_above(rule: Json, path: str, cwd: str) -> bool:
    """Whether this is a folder that one of the rule's paths names on its way: `src`, for `src/legacy`."""
    steps, _ = _located(path.removesuffix("*"), cwd)
    patterns = map(_steps, _listed(rule, "paths"))
    return any(steps[-size:] == pattern[:size] for pattern in patterns for size in range(1, len(pattern)))


def _commands(line: str, nesting: int = 0) -> Iterator[tuple[list[str], list[str]]]:
    """Each simple command of a line, as its words and the files that its output is sent to."""
    words: list[str] = []
    redirected: list[str] = []
    line, at, last, heredoc = line + "\n", 0, "", ""
    tokens, is_sound = re.compile(_TOKEN), True
    while token := tokens.search(line, at):
        at, kind = token.end(), token.lastgroup or ""
        if kind == "word" and last != "read":
            word = re.sub(_QUOTED, lambda part: part[1] or part[2] or part[3] or "", token[0])
            (redirected if last == "write" else words).append(word)
        elif kind == "heredoc" and is_sound:
            heredoc = token[kind]
        elif kind == "end":
            runs_text = not _SHELLS.isdisjoint(map(_program, words))
            yield words, redirected
            for word in words if nesting < _MAX_NESTING else ():
                if (runs_text and " " in word) or "$(" in word:
                    yield from _commands(word, nesting + 1)
            if heredoc and runs_text:
                heredoc = ""
            elif heredoc and token[0] == "\n":
                # The lines up to the closing word are the command's input. Without one, all that follows is commands.
                closing = re.compile(rf"(?m)^[ \t]*{heredoc}\r?$").search(line, at)
                at, heredoc, is_sound = closing.end() if closing else at, "", closing is not None
            words, redirected = [], []
        last = "" if token[0].startswith(">&") else kind


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].casefold().removesuffix(".exe")


def _in_order(pattern: list[str], words: list[str]) -> bool:
    left = iter(words)
    if not any(_program(word) == _program(pattern[0]) for word in left):
        return False
    # Short options may be joined or apart, in any order: `-rf` is in `-fvr` and in `-r -f`.
    wanted, arguments = [each for each in pattern[1:] if not _short_options([each])], list(left)
    has_options, left = _short_options(pattern) <= _short_options(arguments), iter(arguments)
    return has_options and all(any(_is_word(each, word) for word in left) for each in wanted)


def _short_options(words: list[str]) -> set[str]:
    return {letter for each in words if re.fullmatch(r"-[A-Za-z]+", each) for letter in each[1:]}


def _is_word(wanted: str, word: str) -> bool:
    return word.startswith(f"{wanted}=") or _fits(word.casefold().rstrip("/"), wanted.casefold().rstrip("/"))


def _files_changed(words: list[str]) -> tuple[list[str], list[str]]:
    """The files that a well-known program writes, and those that it removes."""
    operands = [each for each in words if not each.startswith("-")]
    start = next((at for at, each in enumerate(operands) if _program(each) not in _WRAPPERS and "=" not in each), None)
    if start is None:
        return [], []
    program, files = _program(operands[start]), operands[start + 1 :]
    in_place = program in ("sed", "perl") and any(re.match(r"-[A-Za-z]{0,3}i|--in-place", each) for each in words)
    if program in _REMOVERS or (program == "find" and "-delete" in words):
        return [], files
    if program in _COPIERS and files:
        if "-t" in words[:-1] and (target := words[words.index("-t") + 1]) in files:
            files = [*(each for each in files if each != target), target]
        # A backup's name is the copy's own, and any other may be a folder.
        is_file = re.search(r"\.(?:bak|backup|old|orig|example|sample)$", files[-1])
        inside = [] if is_file else [posixpath.join(files[-1], posixpath.basename(each)) for each in files[:-1]]
        return [files[-1], *inside], files[:-1] if program == "mv" else []
    if program == "dd":
        return [each[3:] for each in files if each.startswith("of=")], []
    # A sed script such as s/db/store/ looks like a path.
    files = [each for each in files if not (in_place and re.match(r"[sy]([/|#,]).*\1.*\1\w*$", each[:256]))]
    return files if program in _WRITERS or in_place else [], []
