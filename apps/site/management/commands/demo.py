from django.urls import reverse

from apps.core import accounts
from apps.site.management.commands import serve


class Command(serve.Command):
    help = "Serve, with sample data, a study to rate and a run under way."

    def link(self) -> str:
        from apps.site import demo

        user = accounts.ensure_account()
        return accounts.sign_in_link(user, then=reverse("rate", args=[demo.install(user).id]))
