import getpass
import os
import shlex
import sys
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from apps.catalogue import adding, listing, pools, trials
from apps.catalogue.destinations import Destinations
from apps.catalogue.models import AddedModel, ModelPool
from apps.core import commands
from secondread.engines.hub import full_name
from secondread.errors import UserError
from secondread.quartz.settings import PARTS


class Command(commands.Command):
    help = "Add a hub model, a folder or an endpoint; test it; build pools."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", metavar="ACTION")

        def action(name: str, *, named: bool = True) -> ArgumentParser:
            own = actions.add_parser(name, help=getattr(self, f"do_{name}").__doc__)
            if named:
                own.add_argument("name", metavar="NAME")
            commands.add_json_option(own, default=SUPPRESS)
            return own

        action("list", named=False)
        add, change = action("add", named=False), action("change")
        add.add_argument("source", metavar="SOURCE", help="a hub name, a folder, or an endpoint's URL")
        add.add_argument("--name", help="what runs call it; default: the last part of its own name")
        change.add_argument("--source", help="another hub name, folder or URL")
        for own in (add, change):
            own.add_argument("--engine", choices=AddedModel.Engine.values, help="hub name or folder; default: auto")
            own.add_argument("--served-model", metavar="NAME", help="endpoint: the name that its server knows")
            own.add_argument("--concurrency", type=int, metavar="N", help="endpoint: the most requests at once")
            own.add_argument("--timeout", type=int, metavar="SECONDS", help="endpoint: for one request")
            # Never the key itself, which the shell's history and the list of processes would show.
            key = own.add_mutually_exclusive_group()
            key.add_argument("--key-env", metavar="VARIABLE", help="endpoint: the variable that holds its key")
            key.add_argument("--key-stdin", action="store_true", help="endpoint: read its key from standard input")
        key.add_argument("--no-key", dest="key", action="store_const", const="", help="remove the saved key")
        action("test")
        action("remove")
        pool = action("pool")
        pool.add_argument("--models", type=commands.names, metavar="A,B,C", help="they play each part not given")
        for part in PARTS:
            pool.add_argument(f"--{part}", type=commands.names, metavar="A,B")
        pool.add_argument("--remove", action="store_true", help="remove the pool; its models stay")

    def handle(self, *, action: str | None, **options: Any) -> None:
        getattr(self, f"do_{action or 'list'}")(**options)

    def do_list(self, **options: Any) -> None:
        """list the models and pools"""
        models, built = listing.everything(), ModelPool.objects.all()
        width = max(len(model.name) for model in models)
        lines = [
            f"{m.name:<{width}}  {m.kind:<8}  {m.trial.state if m.trial else 'untested':<8}  {_where(m)}"
            for m in models
        ]
        document = {"models": [listing.describe(m, None) for m in models], "pools": list(map(pools.describe, built))}
        self.result(document, "\n\n".join(["\n".join(lines), *map(_pool_text, built)]))

    def do_add(self, **options: Any) -> None:
        """add a hub name, a folder or an OpenAI-compatible endpoint"""
        self._saved(adding.add(_values(options, adding.NewModel), user=None))

    def do_change(self, name: str, **options: Any) -> None:
        """change an added model's settings"""
        model = listing.find(name).editable()
        had_key, values = bool(model.sealed_key), _values(options, adding.ModelChanges)
        adding.change(model, values, user=None)
        if had_key and not model.sealed_key and "key" not in values:
            self.progress("The host has changed, so the old key was removed.")
        self._saved(model)

    def do_test(self, name: str, **options: Any) -> None:
        """load or contact a model here, with a fixed prompt"""
        name = listing.find(name).name
        self.progress(f'Asking {name}: "{trials.PROMPT}"')
        trials.perform(trials.create(name).id)
        model = listing.find(name)
        if (result := model.result) is None:
            raise UserError((model.trial and model.trial.error) or "The model was changed or tested again meanwhile.")
        lines = [f"{name} works. It replied: {result.reply}", f"Engine: {result.engine}. {result.speed()}."]
        self.result(listing.describe(model, None), "\n".join([*lines, *result.cautions()]))

    def do_remove(self, name: str, **options: Any) -> None:
        """remove an added model; its files stay"""
        adding.remove(model := listing.find(name).editable(), user=None)
        self.result({"removed": model.name}, f"Removed {model.name}.")

    def do_pool(self, name: str, *, remove: bool, **options: Any) -> None:
        """show, build, change or remove a pool"""
        given = {key: options[key] for key in ("models", *PARTS) if options[key] is not None}
        if remove:
            (pool := pools.pool_named(name)).delete()
            return self.result({"removed": pool.name}, f"Removed the pool {pool.name}.")
        if given:
            pool = ModelPool.objects.filter(name__iexact=name.strip()).first() or ModelPool(name=name, parts={})
            pools.save(pool, name=pool.name, **(given if "models" in given else pool.parts | given))
        else:
            pool = pools.pool_named(name)
        return self.result(pools.describe(pool), _pool_text(pool))

    def _saved(self, model: AddedModel) -> None:
        test = shlex.join(["secondread", "models", "test", model.name])
        text = f'Saved "{model.name}". {Destinations.of([model.name])} Try it with `{test}`.'
        self.result(listing.describe(listing.find(model.name), None), text)


def _values(options: dict[str, Any], shape: type[adding.ModelChanges]) -> dict[str, Any]:
    values = {name: options[name] for name in shape.model_fields if options.get(name) is not None}
    if "source" in values:
        values["source"] = full_name(values["source"])
    if options["key_env"] or options["key_stdin"]:
        if options["key_env"]:
            values["key"] = os.environ.get(options["key_env"], "")
        else:
            values["key"] = getpass.getpass("API key: ") if sys.stdin.isatty() else sys.stdin.read()
        if not values["key"].strip():  # The variable is not named, in case it is the key.
            raise UserError("No key was found. Give --key-env the name of a variable, or pipe the key to --key-stdin.")
    return values


def _where(model: listing.Listed) -> str:
    added = model.added
    return added.host + " (remote)" * added.is_remote if added and added.is_endpoint else "this machine"


def _pool_text(pool: ModelPool) -> str:
    parts = [f"  {part:<10}  {', '.join(pool.parts[part]) or '(from the preset)'}" for part in PARTS]
    if unlisted := sorted(set(pool.members) - {model.name for model in listing.everything()}):
        parts.append(f"  Never added, so taken for Hugging Face names or folders: {', '.join(unlisted)}")
    return "\n".join([f'Pool "{pool.name}". {Destinations.of(pool.members)}', *parts])
