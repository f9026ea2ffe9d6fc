from typing import Any

from django.apps import AppConfig


class PipelineConfig(AppConfig):
    name = "apps.pipeline"

    def ready(self) -> None:
        from apps.annotation.models import study_opened

        study_opened.connect(_prepare_hints)


def _prepare_hints(study: Any, **signal: Any) -> None:
    from apps.pipeline import hinting  # Not at start-up, which every command waits for.

    hinting.queue(study)
