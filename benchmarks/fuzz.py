"""Feeds the engine damaged input, and checks that each answer is a sound result or a documented error.

    python -m benchmarks.fuzz [--seconds 60] [--seed 0] [TARGET]...

Each round has a seed of its own, so a finding comes back with `--seed ITS_SEED --rounds 1 ITS_TARGET`. The exit status
is 1 if anything is found.
"""

import sys
import time
import traceback
from collections import Counter
from random import Random

import click

from intent_runtime import IntentError

from .fuzzing.promises import check_error
from .fuzzing.targets import TARGETS


def outcome_of(target: str, seed: int) -> str:
    try:
        TARGETS[target](Random(seed))
    except IntentError as error:
        check_error(error)
        return error.code
    return "result"


def fuzz(target: str, seeds: range, seconds: float) -> Counter[str]:
    outcomes, shown, deadline = Counter[str](), set[str](), time.monotonic() + seconds
    for seed in seeds:
        try:
            outcomes[outcome_of(target, seed)] += 1
        except KeyboardInterrupt:
            raise
        except BaseException as fault:  # A panic in a Rust dependency is no Exception.
            outcomes["FOUND"] += 1
            if (place := traceback.format_tb((fault.__cause__ or fault).__traceback__)[-1]) not in shown:
                shown.add(place)
                click.echo(f"{target}, seed {seed}:\n{traceback.format_exc()}", err=True)
        if time.monotonic() > deadline:
            break
    return outcomes


@click.command(help=f"Fuzz the named targets, or all: {', '.join(TARGETS)}.")
@click.argument("targets", nargs=-1, type=click.Choice(list(TARGETS)), metavar="[TARGET]...")
@click.option("--seconds", default=60.0, show_default=True, help="The most time for each target.")
@click.option("--rounds", default=10**9, help="The most rounds for each target.")
@click.option("--seed", default=0, show_default=True, help="The first round's seed. Each later one adds 1.")
def main(targets: tuple[str, ...], seconds: float, rounds: int, seed: int) -> None:
    found = 0
    for target in targets or TARGETS:
        outcomes = fuzz(target, range(seed, seed + rounds), seconds)
        tally = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        click.echo(f"{target}: {outcomes.total()} rounds: {tally}")
        found += outcomes["FOUND"]
    sys.exit(found > 0)


if __name__ == "__main__":
    main()
