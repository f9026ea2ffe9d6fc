from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.core import administering, audit, languages, views

urlpatterns = [
    path("sign-in/", audit.unlogged(views.SignIn.as_view()), name="sign-in"),
    path("sign-out/", audit.unlogged(login_not_required(LogoutView.as_view())), name="sign-out"),
    path("enter/<secret>/", views.enter, name="enter"),
    path("language/<slug:code>/", languages.switch, name="language"),
    path("account/", views.account, name="account"),
    path("account/tokens/", views.create_token, name="create-token"),
    path("account/tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("accounts/", administering.account_list, name="accounts"),
    path("accounts/<int:user_id>/<slug:change>/", administering.change_account, name="change-account"),
]
