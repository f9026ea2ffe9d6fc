from django.urls import path

from apps.pipeline import api, question_api, question_views, views, worker_views
from apps.pipeline.comparing import api as comparison_api
from apps.pipeline.comparing import views as comparison_views
from apps.pipeline.experiments import api as experiment_api
from apps.pipeline.experiments import views as experiment_views
from apps.pipeline.extractors import api as extractor_api
from apps.pipeline.extractors import views as extractor_views
from apps.pipeline.faithful import api as faithful_api
from apps.pipeline.faithful import views as faithful_views
from apps.pipeline.faithful.forms import FaithfulForm
from apps.pipeline.meetings.forms import MeetingForm
from apps.pipeline.shortening import views as shortening_views

urlpatterns = [
    path("runs/", views.run_list, name="runs"),
    path("runs/new/", views.new_run, name="new-run"),
    path("runs/workers/", worker_views.page, name="workers"),
    path("runs/estimate/", views.estimate, name="estimate-run"),
    path("runs/<int:run_id>/", views.run_page, name="run"),
    path("runs/<int:run_id>/cancel/", views.change_run, {"cancel": True}, name="cancel-run"),
    path("runs/<int:run_id>/resume/", views.change_run, {"cancel": False}, name="resume-run"),
    path("runs/<int:run_id>/adapter.zip", views.adapter, name="adapter"),
    path("runs/<int:run_id>/extracts/", shortening_views.extract_list, name="extracts"),
    path("runs/extracts/<int:shortening_id>/", shortening_views.extract_page, name="extract"),
    path("runs/new/faithful/", experiment_views.new, {"kind": FaithfulForm}, name="new-faithful"),
    path("runs/new/meeting/", experiment_views.new, {"kind": MeetingForm}, name="new-meeting"),
    path("runs/<int:run_id>/tables/<name>", experiment_views.export, name="tables-export"),
    path("runs/<int:run_id>/adapters/<slug:way>.zip", experiment_views.adapter, name="trained-adapter"),
    path("runs/<int:run_id>/study/", faithful_views.make_study, name="faithful-study"),
    path("corpora/<int:corpus_id>/tune/", views.new_tuning, name="new-tuning"),
    path("corpora/<int:corpus_id>/comparison/", comparison_views.page, name="comparison"),
    path("corpora/<int:corpus_id>/comparison/<name>", comparison_views.export, name="comparison-export"),
    path("runs/<int:run_id>/progress/", comparison_views.progress, name="run-progress"),
    path("studies/<int:study_id>/judges/", views.judges_page, name="judges"),
    path("picks/<int:selection_id>/", views.selection_page, name="selection"),
    path("dialogues/<int:document_id>/questions/", question_views.dialogue_page, name="questions"),
    path("corpora/<int:corpus_id>/questions/", question_views.standing_page, name="standing-questions"),
    path(
        "studies/<int:study_id>/rate/<int:assignment_id>/questions/",
        question_views.review_page,
        name="review-questions",
    ),
    path("runs/extractors/", extractor_views.page, name="extractors"),
    path("prompts/", views.prompt_list, name="prompts"),
    path("prompts/<slug:task>/", views.prompt_page, name="prompt"),
    path("api/runs/", api.run_list),
    path("api/runs/estimate/", api.estimate),
    path("api/runs/<int:run_id>/", api.detail),
    path("api/runs/<int:run_id>/cancel/", api.change, {"cancel": True}),
    path("api/runs/<int:run_id>/resume/", api.change, {"cancel": False}),
    path("api/runs/<int:run_id>/adapter.zip", api.adapter),
    path("api/runs/<int:run_id>/extractor/", extractor_api.training),
    path("api/workers/", worker_views.overview),
    path("api/extractors/", extractor_api.extractors),
    path("api/runs/<int:run_id>/picks/", api.selections),
    path("api/runs/<int:run_id>/tables/", experiment_api.tables),
    path("api/runs/<int:run_id>/tables/<name>", experiment_api.export),
    path("api/runs/<int:run_id>/candidates/", experiment_api.outcomes, {"method": "faithful"}),
    path("api/runs/<int:run_id>/meetings/", experiment_api.outcomes, {"method": "meeting"}),
    path("api/runs/<int:run_id>/adapters/<slug:way>.zip", experiment_api.adapter),
    path("api/runs/<int:run_id>/study/", faithful_api.make_study),
    path("api/corpora/<int:corpus_id>/comparison/", comparison_api.comparison),
    path("api/corpora/<int:corpus_id>/comparison/<name>", comparison_api.export),
    path("api/corpora/<int:corpus_id>/questions/", question_api.of_dialogue),
    path("api/corpora/<int:corpus_id>/standing-questions/", question_api.standing),
]
