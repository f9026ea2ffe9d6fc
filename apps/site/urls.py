from django.urls import include, path

from apps.site import views

urlpatterns = [
    path("", include("apps.annotation.urls")),
    path("", include("apps.corpus.urls")),
    path("", include("apps.pipeline.urls")),
    path("", include("apps.core.urls")),
    path("", views.home, name="home"),
]
