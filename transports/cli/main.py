"""The entry point of `intent-runtime`. A hook runs before each tool call of an agent, so it does not wait for click."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from ..hook import run

        run(sys.argv[2:])
    else:
        from .commands import cli

        cli()


if __name__ == "__main__":
    main()
