from django.urls import include, path, re_path

from apps.core.api import unknown_route
from apps.site import audit_log, health, views
from apps.site.openapi import views as openapi

handler500 = "apps.core.room.failure_page"

handler400 = "apps.core.bodies.bad_request"
urlpatterns = [
    path("", include("apps.annotation.urls")),
    path("", include("apps.catalogue.urls")),
    path("", include("apps.consort.urls")),
    path("", include("apps.corpus.urls")),
    path("", include("apps.pipeline.urls")),
    path("", include("apps.core.urls")),
    path("", views.home, name="home"),
    path("corpora/<int:corpus_id>/delete/", views.delete_corpus, name="delete-corpus"),
    path("audit-log/", audit_log.page, name="audit-log"),
    path("audit-log/export.csv", audit_log.export, name="audit-log-export"),
    path("health/", health.health, name="health"),
    path("api/", openapi.index),
    path("api/docs/", openapi.reference, name="api-reference"),
    path("api/schema/", openapi.schema),
    path("api/openapi.json", openapi.schema, name="api-schema"),
    re_path("^api/", unknown_route),
]
