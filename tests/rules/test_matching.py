"""Paths and commands, as the hook before a tool and `verdict` both match them."""

import pytest

from intent_runtime.engine.rules.matching import forbids_call, forbids_command, forbids_path, prohibitions


@pytest.mark.parametrize(
    ("pattern", "path", "cwd", "matches"),
    [
        ("src/legacy/", "/repo/apps/src/legacy/a.py", "/repo", True),
        ("src/legacy/", "./src/new/../legacy/a.py", "", True),
        ("src/legacy/", "C:\\repo\\SRC\\legacy\\a.py", "C:\\repo", True),
        ("src/legacy/", "a.py", "/repo/src/legacy", True),
        ("src/legacy/", "src/legacy2/a.py", "", False),
        ("db/", "app.py", "/srv/db/shop", False),
        ("*.lock", "web/yarn.lock", "", True),
        ("src/**/*.sql", "src/a/b/c.sql", "", True),
        ("src/**/*.sql", "lib/c.sql", "", False),
        ("app/[id]/", "app/[id]/page.tsx", "", True),
        ("~/.ssh", "/home/kim/.ssh/config", "/repo", True),
    ],
)
def test_a_path(pattern, path, cwd, matches):
    assert forbids_path({"forbids": {"paths": [pattern]}}, path, cwd) == matches


RULE = {"forbids": {"commands": ["git push --force", "rm -rf"], "paths": ["src/legacy/"]}}


@pytest.mark.parametrize(
    "line",
    [
        *(
            "cd x && git push origin --force",
            "/usr/bin/git -C x push '--force'",
            "git push \\\n --force",
            "rm -fvr build",
        ),
        *(
            'bash -c "git push --force"',
            'echo "$(git push --force)"',
            "echo it's; git push --force",
            "git push 2>&1 --force",
        ),
        *("sh <<EOF\ngit push --force\nEOF", "cat <<EOF\nit's\nEOF\ngit push --force"),
        *(
            "echo x >> src/legacy/a",
            "cd src && sed -i s/a/b/ legacy/a",
            "sudo rm -r src",
            "mv src/legacy/a b",
            "cp a src/legacy",
        ),
        *("rm -r -f build", "cp -t src/legacy a", "pushd src/legacy && rm a"),
    ],
)
def test_a_line_that_breaks_the_rule(line):
    assert forbids_command(RULE, line)


@pytest.mark.parametrize(
    "line",
    [
        *("git push; echo --force", "git --force push", 'git commit -m "no git push --force"', "ls # git push --force"),
        *("cat > notes <<'EOF'\ngit push --force\nEOF", "cat src/legacy/a > b", "cp src/legacy/a b", "rm -r build", ""),
        *("sed s/a/b/ src/legacy/a", "sed -i s/src/legacy/ a", "wc < src/legacy/a"),
        "cd src/legacy && ls && cd - && touch b",
    ],
)
def test_a_line_that_does_not(line):
    assert not forbids_command(RULE, line)


def test_a_suspension_ends_with_the_next_message():
    rule, paused = {"kind": "prohibition"}, {"kind": "prohibition", "suspended": True}
    state = {"constraints": [paused], "intents": [{"children": [{"constraints": [rule, {"kind": "requirement"}]}]}]}
    assert (prohibitions(state), prohibitions(state, resumed=True)) == ([rule], [paused, rule])


def test_a_copy_is_written_under_its_own_name_or_into_a_folder():
    lines = ("cp .env /tmp/env.bak", "cp .env .env.old", "cp ../.env app", "cp ../.env .")
    assert [forbids_command({"forbids": {"paths": [".env"]}}, each) for each in lines] == [False, False, True, True]


@pytest.mark.parametrize("values", [{"command": "git", "args": ["push", "--force"]}, {"files": {"src/legacy/a": "x"}}])
def test_a_call_may_give_a_command_in_parts_and_a_path_as_a_key(values):
    assert forbids_call(RULE, "tool", values)
