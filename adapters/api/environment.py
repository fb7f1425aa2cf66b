"""Settings that come from the environment. A key is read from there alone, because data files get committed."""

import re
from collections.abc import Mapping

from ...engine.contract.errors import IntentError
from .settings import ApiSettings, bad_setting, read_settings

_KEY_VARIABLE = "INTENT_API_KEY"
_VARIABLES = {"provider": "INTENT_PROVIDER", "model": "INTENT_MODEL", "baseURL": "INTENT_BASE_URL"}
# A key that was pasted in place of its variable's name must not be printed, and no provider's keys look like this.
_PLAINLY_A_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")


def settings_from_table(table: Mapping[str, object], environ: Mapping[str, str]) -> ApiSettings:
    given = dict(table)
    for key in ("apiKey", "api_key"):
        if key in given:
            raise bad_setting(key, "may not stand in a data file. Put it in a variable, and name that in apiKeyEnv")
    variable = given.pop("apiKeyEnv" if "apiKeyEnv" in given else "api_key_env", None)
    if variable is not None and not isinstance(variable, str):
        raise bad_setting("apiKeyEnv", "should be the name of an environment variable")
    given["apiKey"] = environ.get(variable or _KEY_VARIABLE)
    if given.get("model") is None:
        given["model"] = environ.get(_VARIABLES["model"]) or None
    if given["model"] is None:
        raise bad_setting("model", f"is missing. Give it, or set the environment variable {_VARIABLES['model']}")
    settings = read_settings(given)
    if settings.lacks_key or (variable and not settings.api_key):
        raise _no_key(variable or _KEY_VARIABLE)
    return settings


def settings_from_environment(environ: Mapping[str, str]) -> ApiSettings:
    given = {key: environ.get(variable, "").strip() or None for key, variable in _VARIABLES.items()}
    try:
        settings = read_settings(given | {"apiKey": environ.get(_KEY_VARIABLE)})
    except IntentError as error:
        key, _, cause = error.message.partition(" ")
        variable = _VARIABLES.get(key, _KEY_VARIABLE)
        raise IntentError(error.code, f"{variable} {cause}", error.stage, error.details) from None
    if settings.lacks_key:
        raise bad_setting(_KEY_VARIABLE, f"is missing. Set it to your key for {settings.provider}")
    return settings


def _no_key(variable: str) -> IntentError:
    if _PLAINLY_A_NAME.fullmatch(variable):
        return bad_setting("apiKeyEnv", f"names {variable}, which is not set. Set that variable to the provider's key")
    return bad_setting("apiKeyEnv", "names no variable that is set. It takes a variable's name, not the key itself")
