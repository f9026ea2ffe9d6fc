"""The Models page, and those of one model and one pool."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from apps.catalogue import adding, listing, pools, trials
from apps.catalogue.destinations import Destinations
from apps.catalogue.forms import FORMS, AddedModelForm, EndpointForm, PoolForm
from apps.catalogue.models import AddedModel, ModelPool
from apps.core import audit
from apps.core.commands import names
from apps.core.web import errors_on, researcher
from secondread.errors import UserError

View = Callable[..., HttpResponse]


def model_list(request: HttpRequest, status: int = 200) -> HttpResponse:
    found = listing.everything()
    context = {
        "own": [each for each in found if each.kind != "preset"],
        "of_presets": [each for each in found if each.kind == "preset"],
        "pools": [(pool, Destinations.of(pool.members).remote_hosts) for pool in ModelPool.objects.all()],
    }
    return render(request, "catalogue/list.html", context, status=status)


def _guarded(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except listing.NotListed:
            raise Http404 from None
        except adding.NotAllowed as refusal:
            messages.error(request, str(refusal))
            return model_list(request, refusal.status)

    return guarded


@_guarded
def model_page(request: HttpRequest, name: str) -> HttpResponse:
    """A POST tests it."""
    model, user = listing.find(name), researcher(request)
    if request.method == "POST":
        trials.ask(model.name, user=user)
        return redirect(model.url)
    may_manage = bool(model.added) and adding.may_manage(model.kind, user)
    context = {
        "model": model,
        "may_manage": may_manage,
        "may_test": may_manage or model.kind != AddedModel.Kind.ENDPOINT,
        "pools": [pool for pool in ModelPool.objects.all() if model.name in pool.members],
        "prompt": trials.PROMPT,
    }
    return render(request, "catalogue/model.html", context)


@sensitive_post_parameters()
@_guarded
def new_model(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in FORMS:
        raise Http404
    adding.check_may_manage(kind, user := researcher(request))
    form = FORMS[kind](request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return _tested(request, adding.add(form.values(), kind=kind, user=user))
    kinds = [each for each in AddedModel.Kind if adding.may_manage(each, user)]
    return _form_page(request, form, {"kind": kind, "kinds": kinds})


@sensitive_post_parameters()
@_guarded
def edit_model(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(AddedModel, id=model_id)
    adding.check_may_manage(model.kind, user := researcher(request))
    form, had_key = FORMS[model.kind](request.POST or None, model=model), bool(model.sealed_key)
    if form.is_valid():
        with errors_on(form):
            adding.change(model, values := form.values(), user=user)
            if had_key and not model.sealed_key and "key" not in values:
                messages.warning(
                    request, _("The host has changed, so the old key was removed. Add one if it needs one.")
                )
            return _tested(request, model)
    return _form_page(request, form, {"kind": model.kind, "model": model})


@require_POST
@_guarded
def remove_model(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(AddedModel, id=model_id)
    adding.check_may_manage(model.kind, user := researcher(request))
    audit.note(what=f"model {model.name}")
    try:
        adding.remove(model, user=user)
    except UserError as refusal:
        audit.note(action=audit.Action.REFUSED)
        messages.error(request, str(refusal))
        return redirect(model)
    messages.success(request, _("The model {name} is removed.").format(name=model.name))
    return redirect("models")


def pool_page(request: HttpRequest, pool_id: int | None = None) -> HttpResponse:
    pool = ModelPool() if pool_id is None else get_object_or_404(ModelPool, id=pool_id)
    form = PoolForm(request.POST or None, pool=pool)
    if form.is_valid():
        with errors_on(form):
            pools.save(pool, **form.values())
            messages.success(request, _("The pool {name} is saved. Choose it when you start a run.").format(name=pool))
            return redirect("models")
    return render(request, "catalogue/pool.html", {"form": form, "pool": pool})


@require_POST
def remove_pool(request: HttpRequest, pool_id: int) -> HttpResponse:
    (pool := get_object_or_404(ModelPool, id=pool_id)).delete()
    audit.note(what=f"pool {pool.name}")
    messages.success(request, _("The pool {name} is removed. Its models and runs stay.").format(name=pool))
    return redirect("models")


@audit.unlogged
@require_POST
def destinations(request: HttpRequest) -> HttpResponse:
    """For a form that starts a run, as it is filled in."""
    method, models, pool = (request.POST.get(field, "") for field in ("method", "models", "pool"))
    found = Destinations.chosen(method, names(models), pool)
    return render(request, "catalogue/_destinations.html", {"destinations": found})


def _tested(request: HttpRequest, model: AddedModel) -> HttpResponse:
    trials.ask(model.name, user=researcher(request))
    return redirect(model)


def _form_page(request: HttpRequest, form: AddedModelForm, context: dict[str, Any]) -> HttpResponse:
    if form.is_bound and isinstance(form, EndpointForm):
        form.without_secrets()
    return render(request, "catalogue/form.html", context | {"form": form, "lost_key": bool(request.POST.get("key"))})
