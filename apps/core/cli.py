"""Dispatches `secondread COMMAND` to Django's management commands."""

import gc
import os
import signal
import sys
from importlib.metadata import version

from django.core.management import execute_from_command_line, get_commands, load_command_class

from secondread.errors import UserError

COMMANDS = (
    "demo", "serve", "worker", "account", "import", "export", "models", "run", "compare", "tables", "study",
    "agreement", "score", "plan", "consort", "doctor",
)  # fmt: skip


def run(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "apps.core.settings"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Reports and imports make records by the million, which the default setting would walk again and again.
    gc.set_threshold(100_000)
    # Exports are UTF-8 whatever the locale.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    command = arguments[0] if arguments else "--help"
    try:
        if command == "--version":
            print(version("secondread"))
        elif command in ("-h", "--help") or arguments == ["help"]:
            print(_overview())
        else:
            if command not in (*COMMANDS, "help"):  # Django's own commands, such as migrate and shell.
                from apps.core.home import create_home

                create_home()
            execute_from_command_line(["secondread", *arguments])
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # As in `secondread export | head`.
        os._exit(128 + signal.SIGPIPE)


def _overview() -> str:
    import django

    django.setup()
    lines = [f"  {name:<10} {load_command_class(get_commands()[name], name).help}" for name in COMMANDS]
    return "\n".join(["usage: secondread COMMAND [options]", "", *lines, "", "`secondread COMMAND --help` says more."])
