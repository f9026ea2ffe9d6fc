from django.urls import include, path

from apps.annotation.access import Right, study_page
from apps.annotation.api import managing as managing_api
from apps.annotation.api import rating as rating_api
from apps.annotation.review import urls as review
from apps.annotation.review import versions
from apps.annotation.views import adjudicating, designing, entering, managing, previewing, rating, results

pages = [
    path("", results.results_page, name="study"),
    path("print/", results.printable, name="printable"),
    path("export/<name>", study_page(Right.READ)(results.export), name="study-export"),
    path("design/", designing.design_page, name="design"),
    path("design/definition.json", designing.definition, name="definition"),
    path("design/general/", designing.edit_general, name="edit-general"),
    path("design/phases/<int:number>/", designing.edit_phase, name="edit-phase"),
    path("design/phases/<int:number>/add/", designing.add_known, name="add-known"),
    path("design/phases/<int:number>/remove/", designing.remove_part, name="remove-part"),
    path("design/phases/<int:number>/<slug:use>/<int:place>/remove/", designing.remove_part, name="remove-part"),
    path("preview/", previewing.welcome, name="preview-study"),
    path("preview/<int:number>/", previewing.item, name="preview-item"),
    path("dashboard/", managing.dashboard, name="dashboard"),
    path("people/", managing.people_page, name="people"),
    path("people/close-link/", managing.close_open_link, name="close-open-link"),
    path("people/<int:rater_id>/renew/", managing.renew, name="renew-link"),
    path("people/<int:rater_id>/revoke/", managing.revoke, name="revoke-rater"),
    path("people/<int:rater_id>/exclude/", managing.set_excluded, {"excluded": True}, name="exclude-rater"),
    path("people/<int:rater_id>/restore/", managing.set_excluded, {"excluded": False}, name="restore-rater"),
    path("close/", managing.set_closed, {"closed": True}, name="close-study"),
    path("reopen/", managing.set_closed, {"closed": False}, name="reopen-study"),
    path("disputes/", adjudicating.disputes, name="disputes"),
    path("adjudicate/", adjudicating.adjudicate, name="adjudicate"),
    path("adjudicate/<int:item_id>/", adjudicating.adjudicate, name="adjudicate"),
    path("rate/", rating.rate, name="rate"),
    path("rate/<int:assignment_id>/", rating.revisit, name="revisit"),
    path("history/", rating.history, name="history"),
    path("leave/", entering.leave, name="leave"),
    *review.pages_of_a_study,
]
routes = [
    path("", managing_api.detail),
    path("report/", managing_api.report),
    path("export/<name>", managing_api.export),
    path("definition/", managing_api.definition),
    path("preview/", managing_api.preview_study),
    path("dashboard/", managing_api.dashboard),
    path("raters/", managing_api.raters),
    path("raters/<int:rater_id>/revoke/", managing_api.revoke),
    path("raters/<int:rater_id>/exclude/", managing_api.exclude),
    path("raters/<int:rater_id>/restore/", managing_api.restore),
    path("open-link/", managing_api.open_link),
    path("close/", managing_api.set_closed, {"closed": True}),
    path("reopen/", managing_api.set_closed, {"closed": False}),
    path("disputes/", rating_api.disputes),
    path("adjudicate/", rating_api.adjudicate),
    path("adjudicate/<int:item_id>/", rating_api.dispute),
    path("consent/", rating_api.consent),
    path("rate/", rating_api.rate),
    *review.routes_of_a_study,
]
urlpatterns = [
    path("studies/<int:study_id>/", include(pages)),
    path("studies/", managing.study_list, name="studies"),
    path("studies/new/", designing.new_study, name="new-study"),
    path("studies/reuse/", designing.from_definition, name="reuse-study"),
    path("studies/import/", designing.import_ratings, name="import-ratings"),
    path("studies/plan/", designing.planner, name="planner"),
    path("join/<secret>/", entering.join, name="join"),
    path("crowd/<secret>/", entering.join_crowd, name="crowd"),
    path("dialogues/<int:document_id>/compare/", versions.compare_page, name="compare"),
    path("links/", entering.my_links, name="my-links"),
    path("api/studies/", managing_api.study_list),
    path("api/studies/import/", managing_api.import_ratings),
    path("api/studies/<int:study_id>/", include(routes)),
    path("api/agreement/", managing_api.agreement),
    path("api/plan/", managing_api.plan),
    path("api/crowd/<secret>/", rating_api.join_crowd),
]
