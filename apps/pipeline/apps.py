from typing import Any

from django.apps import AppConfig


class PipelineConfig(AppConfig):
    name = "apps.pipeline"

    def ready(self) -> None:
        from apps.annotation.models import study_opened
        from apps.catalogue.models import queue_sought

        study_opened.connect(_prepare_hints)
        queue_sought.connect(_best_queue)


def _best_queue(**signal: Any) -> str:
    from apps.pipeline import planning

    return planning.best_queue()


def _prepare_hints(study: Any, **signal: Any) -> None:
    from apps.pipeline import hinting  # Not at start-up, which every command waits for.

    hinting.queue(study)
