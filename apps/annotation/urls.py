from django.urls import include, path

from apps.annotation import api
from apps.annotation.access import Right, study_page
from apps.annotation.views import managing, rating, results

pages = [
    path("", results.results_page, name="study"),
    path("people/", managing.people_page, name="people"),
    path("people/<int:rater_id>/renew/", managing.renew, name="renew-link"),
    path("people/<int:rater_id>/revoke/", managing.revoke, name="revoke-rater"),
    path("close/", managing.set_closed, {"closed": True}, name="close-study"),
    path("reopen/", managing.set_closed, {"closed": False}, name="reopen-study"),
    path("rate/", rating.rate, name="rate"),
    path("rate/<int:assignment_id>/", rating.revisit, name="revisit"),
    path("history/", rating.history, name="history"),
    path("leave/", rating.leave, name="leave"),
    path("export/<name>", study_page(Right.READ)(results.export), name="study-export"),
]
routes = [
    path("", api.detail),
    path("report/", api.report),
    path("raters/", api.raters),
    path("raters/<int:rater_id>/revoke/", api.revoke),
    path("close/", api.set_closed, {"closed": True}),
    path("reopen/", api.set_closed, {"closed": False}),
    path("rate/", api.rate),
    path("export/<name>", api.export),
]
urlpatterns = [
    path("studies/<int:study_id>/", include(pages)),
    path("studies/", managing.study_list, name="studies"),
    path("studies/new/", managing.new_study, name="new-study"),
    path("join/<secret>/", rating.join, name="join"),
    path("links/", rating.my_links, name="my-links"),
    path("api/studies/", api.study_list),
    path("api/studies/<int:study_id>/", include(routes)),
]
