from django.urls import include, path, re_path

from apps.core.api import unknown_route
from apps.site import views

urlpatterns = [
    path("", include("apps.annotation.urls")),
    path("", include("apps.corpus.urls")),
    path("", include("apps.pipeline.urls")),
    path("", include("apps.core.urls")),
    path("", views.home, name="home"),
    path("corpora/<int:corpus_id>/delete/", views.delete_corpus, name="delete-corpus"),
    re_path("^api/", unknown_route),
]
