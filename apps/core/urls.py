from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from apps.core import languages, views

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="core/sign_in.html"), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("enter/<secret>/", views.enter, name="enter"),
    path("language/<slug:code>/", languages.switch, name="language"),
    path("account/", views.account, name="account"),
    path("account/tokens/", views.create_token, name="create-token"),
    path("account/tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
]
