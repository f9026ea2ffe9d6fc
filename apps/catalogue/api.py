from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.catalogue import adding, listing, pools, trials
from apps.catalogue.models import ModelPool
from apps.core import audit
from apps.core.api import paginated, validated
from apps.core.web import researcher
from secondread.errors import UserError


def _names(help_text: str = "") -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, help_text=help_text)


class PoolSerializer(serializers.Serializer):
    name = serializers.CharField()
    models = _names("They play each part that is not given. A part that nobody plays is left to the preset.")
    writers = _names()
    askers = _names()
    responders = _names()
    judges = _names()

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        """A mistyped part would otherwise be left to the preset. The `id` of a pool that was fetched may come back."""
        if unknown := set(self.initial_data) - {"id", *self.fields}:
            problem = _('"{name}" is not a setting. Use {known}.')
            raise UserError(problem.format(name=min(unknown), known=", ".join(self.fields)))
        return values


@api_view(["GET", "POST"])
def model_list(request: Request) -> Response:
    user = researcher(request)
    if request.method != "POST":
        return paginated(request, listing.everything(), lambda model: listing.describe(model, user))
    return _described(request, adding.add(request.data, user=user).name, status=201)


@api_view(["GET", "PATCH", "DELETE"])
def model(request: Request, name: str) -> Response:
    if request.method == "DELETE":
        adding.remove(listing.find(name).editable(), user=researcher(request))
        return Response(status=204)
    if request.method == "PATCH":
        adding.change(listing.find(name).editable(), request.data, user=researcher(request))
    return _described(request, name)


@api_view(["POST"])
def test(request: Request, name: str) -> Response:
    trials.ask(listing.find(name).name, user=researcher(request))
    return _described(request, name, status=202)


@api_view(["GET", "POST"])
def pool_list(request: Request) -> Response:
    if request.method != "POST":
        return paginated(request, ModelPool.objects.all(), pools.describe)
    return Response(pools.describe(pools.save(ModelPool(), **validated(PoolSerializer, request))), status=201)


@api_view(["PUT", "DELETE"])
def pool(request: Request, pool_id: int) -> Response:
    found = get_object_or_404(ModelPool, id=pool_id)
    if request.method == "PUT":
        return Response(pools.describe(pools.save(found, **validated(PoolSerializer, request))))
    found.delete()
    audit.note(what=f"pool {found.name}")
    return Response(status=204)


def _described(request: Request, name: str, status: int = 200) -> Response:
    return Response(listing.describe(listing.find(name), researcher(request)), status=status)
