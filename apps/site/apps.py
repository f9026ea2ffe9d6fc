from typing import Any

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "apps.site"

    def ready(self) -> None:
        from apps.corpus.models import deletion_due

        deletion_due.connect(_delete)


def _delete(writer: Any, **signal: Any) -> None:
    from apps.site import removal  # Not at start-up, which every command waits for.

    removal.finish(writer)
