from django.http import Http404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import Right
from apps.annotation.api.guard import study_route
from apps.annotation.models import Rater, Study
from apps.consort import checking, checklists, learning, quick
from apps.consort.models import LearntChecker
from apps.core import audit
from apps.core.api import paginated, validated
from apps.core.web import researcher, whole_number
from apps.corpus.queries import named
from apps.pipeline import runs
from apps.pipeline.models import Run
from secondread.consort.checklists import DEFAULT, Checklist
from secondread.consort.prompting import STRATEGIES
from secondread.errors import UserError


def _optional(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text)


class QuickCheckSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="An abstract, with its title on the first line. Or one PMID or DOI.")
    title = _optional("If the text does not start with it.")
    checklist = _optional(f"Its name. By default the learnt checker's, or `{DEFAULT}`.")
    learnt = _optional("A checker learnt from an audit that you can read.")


class CheckerSerializer(serializers.Serializer):
    learnt = _optional("A learnt checker, in place of a model and all its settings.")
    model = _optional("An added model, a hub name or a folder. By default, one that suits the machine.")
    strategy = _optional(f"One of {', '.join(STRATEGIES)}.")
    explainer = _optional("The model that explains the examples, if not the same.")
    filter = _optional("`local`, or the name of a stored classifier.")
    examples = _optional("The name of another audit, whose final labels take the place of the built-in examples.")
    limit = serializers.IntegerField(required=False, allow_null=True, help_text="The most abstracts to check.")
    hosts = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="If given, the run is refused should abstracts go to any other remote host. `[]` allows none.",
    )


class LearnSerializer(serializers.Serializer):
    labels = serializers.ChoiceField(
        LearntChecker.Labels.values, required=False, help_text="By default the audit's, if it has enough."
    )


@audit.unlogged
@api_view(["POST"])
def quick_check(request: Request) -> Response:
    data = validated(QuickCheckSerializer, request)
    lesson = learning.find(name, researcher(request)).as_lesson() if (name := data.pop("learnt", "")) else None
    wanted = data.pop("checklist", "")
    checklist = lesson.checklist if lesson and not wanted else checklists.find(wanted or DEFAULT)
    return Response(quick.check(checklist, lesson=lesson, **data).described())


@api_view(["GET", "POST"])
def checklist_list(request: Request) -> Response:
    if request.method != "POST":
        return paginated(request, checklists.everything(), checklists.Entry.described)
    entry = checklists.create(_sent(request), author=researcher(request))
    return Response(entry.checklist.model_dump(), status=201, headers={"Location": f"/api/checklists/{entry.key}/"})


@api_view(["GET", "PUT", "DELETE"])
def checklist(request: Request, key: str) -> Response:
    entry = checklists.entry(key, whole_number(request.query_params.get("version")))
    if request.method == "DELETE":
        checklists.remove(entry, researcher(request))
        return Response(status=204)
    if request.method == "PUT":
        entry = checklists.save(entry.editable(), _sent(request), author=researcher(request))
    return Response(entry.checklist.model_dump())


@study_route(Right.MANAGE, "POST")
def add_checker(request: Request, owner: Rater) -> Response:
    study, data = (
        _audit(owner),
        {key: value for key, value in validated(CheckerSerializer, request).items() if value != ""},
    )
    if "learnt" in data:
        if others := set(data) - {"learnt", "hosts"}:
            raise UserError(_('A learnt checker takes no "{setting}".').format(setting=min(others)))
        learnt = learning.find(data["learnt"], owner.user)
        return _queued(checking.add_learnt(study, learnt.as_lesson(), learnt.name))
    if "examples" in data:
        source = named(learning.readable_audits(owner.user), data["examples"], "study", first_step="")
        data["examples"] = learning.examples_from(source, study)
    return _queued(checking.add_model(study, **data))


@study_route(Right.READ, "GET")
def learnt_list(request: Request, viewer: Rater) -> Response:
    return paginated(request, _audit(viewer).learnt_checkers.defer("lesson"), learning.describe)


@study_route(Right.MANAGE, "POST")
def learn(request: Request, owner: Rater) -> Response:
    started = learning.start(_audit(owner), validated(LearnSerializer, request).get("labels", ""))
    if isinstance(started, Run):
        return Response({"checker": None, "run": started.id})
    return Response({"checker": learning.describe(started), "run": None})


def _sent(request: Request) -> Checklist:
    if not isinstance(request.data, dict):
        raise UserError(_("A checklist is one JSON object, in braces."))
    return checklists.checked(request.data)


def _audit(rater: Rater) -> Study:
    if not rater.study.is_audit:
        raise Http404
    return rater.study


def _queued(run: Run) -> Response:
    return Response(runs.describe(runs.with_counts().get(id=run.id)), status=201)
