"""The routes of owners and analysts."""

from dataclasses import asdict
from typing import Any

from django.http import QueryDict
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation import crowd, exclusion, importing, monitoring, people, preview, results, studies, veil
from apps.annotation.access import Right
from apps.annotation.api.guard import study_route
from apps.annotation.definition import read_definition
from apps.annotation.files import file_report
from apps.annotation.models import RATING_PROTOCOLS, Rater
from apps.annotation.views import results as result_views
from apps.core import audit
from apps.core.api import paginated, validated
from apps.core.commands import names
from apps.core.home import site_address
from apps.core.web import researcher, uploaded
from secondread import errors
from secondread.agreement import planning
from secondread.agreement.coefficients import LEVELS


class NameSerializer(serializers.Serializer):
    name = serializers.CharField()


class InviteSerializer(serializers.Serializer):
    count = serializers.IntegerField(required=False, help_text="How many links in all. Give this, `names` or both.")
    names = serializers.ListField(child=serializers.CharField(), required=False)
    role = serializers.CharField(
        required=False, help_text=f"One of {', '.join(people.LINK_ROLES)}; the first by default."
    )
    days = serializers.IntegerField(required=False, help_text=f"{people.DEFAULT_DAYS} by default; 0 for no end.")


class OpenLinkSerializer(serializers.Serializer):
    code = serializers.CharField(required=False, allow_blank=True, help_text="The completion code.")
    participants = serializers.IntegerField(
        required=False, help_text=f"The most to admit; {crowd.DEFAULT_PARTICIPANTS} by default."
    )


class ExclusionSerializer(serializers.Serializer):
    reason = serializers.CharField(help_text="It is printed in the report.")


class RatingsFileSerializer(serializers.Serializer):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    level = serializers.ChoiceField(LEVELS, required=False)
    scale = serializers.CharField(default="", allow_blank=True, help_text="Every value, in order, with commas between.")
    systems = serializers.CharField(default="", allow_blank=True, help_text="Where the file has only positions.")
    protocol = serializers.ChoiceField(list(map(str, RATING_PROTOCOLS)), required=False)

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        files = uploaded(data.pop("file"))
        return data | {"sources": files, "scale": names(data["scale"]), "systems": names(data["systems"])}


class RatingsImportSerializer(NameSerializer, RatingsFileSerializer):
    corpus = serializers.CharField(required=False, allow_blank=True, help_text="Ties items to its dialogues, by id.")
    random_sample = serializers.BooleanField(
        required=False, help_text="People rated a random sample of the judges' items."
    )


@api_view(["GET", "POST"])
def study_list(request: Request) -> Response:
    if request.method != "POST":
        return paginated(request, studies.studies_of(researcher(request)), studies.describe)
    name = validated(NameSerializer, request)["name"]
    definition = read_definition({key: value for key, value in _settings(request).items() if key != "name"})
    return Response(studies.describe(studies.open_study(name, definition, owner=researcher(request))), status=201)


@api_view(["POST"])
def import_ratings(request: Request) -> Response:
    imported = importing.import_ratings(**validated(RatingsImportSerializer, request), owner=researcher(request))
    return Response(studies.describe(imported.study) | {"notes": imported.notes}, status=201)


@audit.unlogged
@api_view(["POST"])
def agreement(request: Request) -> Response:
    return Response(file_report(**validated(RatingsFileSerializer, request)))


@api_view(["GET"])
def plan(request: Request) -> Response:
    return Response(planning.plan(errors.validated(planning.Plan, request.GET.dict())))


@study_route(Right.READ, "GET")
def detail(request: Request, viewer: Rater) -> Response:
    return Response(studies.describe(viewer.study))


@study_route(Right.READ, "GET")
def report(request: Request, viewer: Rater) -> Response:
    return Response(results.report(viewer.study, names=result_views.wants_names(request, viewer)))


export = study_route(Right.READ, "GET")(result_views.export)


@study_route(Right.MANAGE, "GET", "PUT")
def definition(request: Request, owner: Rater) -> Response:
    if request.method == "PUT":
        studies.redefine(owner.study, read_definition(_settings(request)))
    return Response(studies.saved_definition(owner.study))


@study_route(Right.MANAGE, "GET")
def preview_study(request: Request, owner: Rater) -> Response:
    veil.check_corpus(request.user, owner.study.corpus_id, besides=owner.study)
    return Response(preview.described(owner.study))


@study_route(Right.MANAGE, "GET")
def dashboard(request: Request, owner: Rater) -> Response:
    return Response(monitoring.dashboard(owner.study))


@study_route(Right.MANAGE, "POST")
def set_closed(request: Request, owner: Rater, closed: bool) -> Response:
    studies.set_closed(owner.study, closed)
    return Response(studies.describe(owner.study))


@study_route(Right.MANAGE, "GET", "POST")
def raters(request: Request, owner: Rater) -> Response:
    if request.method != "POST":
        columns = ("id", "name", "role", "active", "excluded", "rated", "skipped", "consented_at")
        return paginated(request, owner.study.raters.values(*columns), dict)
    links = people.invite(owner.study, address=site_address(request), **validated(InviteSerializer, request))
    return Response(people.links_json(links), status=201)


@study_route(Right.MANAGE, "POST", "DELETE")
def open_link(request: Request, owner: Rater) -> Response:
    if request.method == "DELETE":
        crowd.close_link(owner.study)
        return Response(status=204)
    opened = crowd.open_link(owner.study, address=site_address(request), **validated(OpenLinkSerializer, request))
    return Response(asdict(opened), status=201)


@study_route(Right.MANAGE, "POST")
def revoke(request: Request, owner: Rater, rater_id: int) -> Response:
    people.revoke(get_object_or_404(owner.study.raters.exclude(id=owner.id), id=rater_id))
    return Response(status=204)


@study_route(Right.MANAGE, "POST")
def exclude(request: Request, owner: Rater, rater_id: int) -> Response:
    rater = get_object_or_404(owner.study.raters, id=rater_id)
    return Response({"requeued": exclusion.exclude(rater, **validated(ExclusionSerializer, request))})


@study_route(Right.MANAGE, "POST")
def restore(request: Request, owner: Rater, rater_id: int) -> Response:
    exclusion.restore(get_object_or_404(owner.study.raters, id=rater_id))
    return Response(status=204)


def _settings(request: Request) -> dict[str, Any]:
    """A form's repeated fields are lists, as in JSON."""
    if isinstance(request.data, QueryDict):
        return {key: values if key in ("systems", "criteria") else values[-1] for key, values in request.data.lists()}
    if not isinstance(request.data, dict):
        raise errors.UserError(_("The body must be a JSON object."))
    return request.data
