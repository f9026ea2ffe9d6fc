"""A large study's figures come after its page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import Sum
from django.http import HttpRequest, HttpResponse

from apps.annotation.design import design_of
from apps.annotation.models import Rater
from apps.core import later

View = Callable[..., HttpResponse]


def figures_later(most: int, frame: str = "annotation/study.html") -> Callable[[View], View]:
    """Goes under `study_page`. `most` counts answers, of people and of models."""

    def decorate(view: View) -> View:
        @wraps(view)
        def waiting(request: HttpRequest, viewer: Rater, **named: Any) -> HttpResponse:
            study = viewer.study
            rated = study.raters.aggregate(all=Sum("rated"))["all"] or 0
            if later.is_due(request, rated * max(len(phase.questions) for phase in design_of(study).phases), most):
                return later.frame(request, frame, {"study": study, "viewer": viewer})
            return view(request, viewer, **named)

        return waiting

    return decorate
