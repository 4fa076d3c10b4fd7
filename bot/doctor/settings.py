"""Checks the config file, and the variables that belong to no connection."""

from bot.app.log_setup import wants_json
from bot.config import environment
from bot.config.environment import Env
from bot.config.schema import Config
from bot.config.serve_settings import serve_settings
from bot.doctor.results import CheckResults, failed, guarded, ok
from bot.doctor.variables import check_names
from diagnostics.errors import InputError
from diagnostics.text.words import code


def check_settings(env: Env, config: Config | InputError) -> CheckResults:
    if isinstance(config, InputError):
        yield from failed(config)
    elif path := environment.value(env, "ARGO_WHY_CONFIG"):
        yield ok(f"The config file {code(path)} is valid.")
    else:
        yield ok("ARGO_WHY_CONFIG is not set, so the defaults apply.")
    entries = config.git if isinstance(config, Config) else ()
    for_git = {(entry.token_variable or entry.private_key_variable).removesuffix("_FILE") for entry in entries}
    yield from check_names({name: text for name, text in env.items() if name.removesuffix("_FILE") not in for_git})
    yield from guarded("", _listener(env))
    try:
        wants_json(env)
    except InputError as error:
        yield from failed(error)


def _listener(env: Env) -> CheckResults:
    # Slack's and Redis's variables are judged in their own groups.
    own = {name: value for name, value in env.items() if name.startswith("ARGO_WHY_")}
    if serve_settings(own | {"SLACK_BOT_TOKEN": "-", "SLACK_APP_TOKEN": "-"}).webhook_token:
        yield ok("The webhooks are open to callers with ARGO_WHY_WEBHOOK_TOKEN.")
