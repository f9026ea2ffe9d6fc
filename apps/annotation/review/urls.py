from django.urls import path

from apps.annotation.access import Right, study_page
from apps.annotation.review import api, pages, reviewing

_SUFFIXES = ("txt", "json")

pages_of_a_study = [
    path("rate/<int:assignment_id>/amend/", reviewing.amend, name="amend"),
    path("rate/<int:assignment_id>/draft/", reviewing.save_draft, name="save-draft"),
    path("rate/<int:assignment_id>/audio", reviewing.audio, name="review-audio"),
    *(path(f"rate/<int:assignment_id>/report.{s}", reviewing.own_file, {"suffix": s}) for s in _SUFFIXES),
    path("reviews/", pages.review_list, name="reviews"),
    path("reviews/export/<name>", study_page(Right.MANAGE, summaries=True)(pages.export), name="review-export"),
    path("reviews/<int:assignment_id>/", pages.one, name="signed"),
    *(path(f"reviews/<int:assignment_id>/report.{s}", pages.one, {"suffix": s}) for s in _SUFFIXES),
]
routes_of_a_study = [
    path("rate/draft/", api.save_draft),
    path("reviews/", api.review_list),
    path("reviews/export/<name>", api.export),
    path("training-set/", api.training_set),
]
