"""Which instance and model a command uses: those of `--config`, or else the model that the environment names."""

import os
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from ...adapters.api.executor import ApiExecutor
from ...adapters.config_file import load_config
from ...engine.contract.errors import IntentError
from ...engine.lifecycle.intent import Intent

Command = TypeVar("Command", bound=Callable[..., None])
FILE = click.Path(dir_okay=False, path_type=Path)

_NO_MODEL = """\
No model is set. Give --config a file with an executor, or set these variables.
  A hosted model:  export INTENT_PROVIDER=openai INTENT_MODEL=your-model INTENT_API_KEY=your-key
  Ollama:          export INTENT_PROVIDER=ollama INTENT_MODEL=your-model
For another server, set INTENT_PROVIDER=compatible and INTENT_BASE_URL."""


def with_options(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator for several options, which --help lists in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


instance_options = with_options(
    click.option("--config", type=FILE, help="A configuration file. Default: the model that INTENT_PROVIDER names."),
    click.option("--instance", metavar="NAME", help="Its instance to use, if it has several."),
    click.option("--trace", type=FILE, help="Append each recognition to this trace."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON, as happens anyway when output is piped."),
)


def instance_settings(config: Path | None, name: str | None, *, with_model: bool) -> tuple[str, dict[str, Any]]:
    """The chosen instance's name, and the keyword arguments that make an `Intent` like it."""
    instances = load_config(config, executors=with_model).instances
    if name is None and len(instances) == 1:
        (name,) = instances
    if name not in instances:
        raise click.UsageError(f"Give --instance one of: {', '.join(instances)}.")
    given = instances[name].config
    # Only what was set, since a default `language` that is passed on would count as chosen.
    settings = {key.removeprefix("field_"): value for key, value in given if key in given.model_fields_set}
    settings.setdefault("executor", None)
    if with_model and settings["executor"] is None:
        if not any(os.environ.get(variable) for variable in ("INTENT_PROVIDER", "INTENT_BASE_URL")):
            raise IntentError("EXECUTOR_NOT_CONFIGURED", _NO_MODEL, "config")
        settings["executor"] = ApiExecutor.from_environment(os.environ)
    return name, settings


@contextmanager
def tracing(path: Path | None) -> Generator[Callable[[Intent, str], object]]:
    """Gives a function that has an instance traced under a name, if there is a path."""
    if path is None:
        yield lambda _intent, _name: None
        return
    from ...adapters.trace import Trace

    with Trace(path) as trace:
        yield trace.watch
