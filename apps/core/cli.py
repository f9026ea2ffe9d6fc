"""Dispatches `secondread COMMAND` to Django's management commands."""

import atexit
import gc
import os
import signal
import sys
from importlib.metadata import version

from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import DatabaseError, OperationalError

from secondread.errors import UserError

COMMANDS = (
    "demo", "serve", "worker", "account", "import", "export", "delete", "models", "run", "compare", "tables", "study",
    "agreement", "score", "plan", "consort", "doctor", "backup", "restore",
)  # fmt: skip


def run(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "apps.core.settings"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them reads every installed package.
    # Reports and imports make records by the million, which the default setting would walk again and again.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)  # Or Python walks them all once more, only to exit.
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
    except (OSError, DatabaseError) as error:
        from apps.core import room

        if room.ran_out(error):
            sys.exit("Error: This was not saved: the disk is full, or cannot be written to. Make room, and try again.")
        if isinstance(error, OperationalError) or type(error) is DatabaseError:
            sys.exit(f"Error: The database cannot be used ({str(error).splitlines()[0]}). Try `secondread doctor`.")
        raise


def _overview() -> str:
    import django

    django.setup()
    lines = [f"  {name:<10} {load_command_class(get_commands()[name], name).help}" for name in COMMANDS]
    return "\n".join(["usage: secondread COMMAND [options]", "", *lines, "", "`secondread COMMAND --help` says more."])
