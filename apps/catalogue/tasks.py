from celery_worker.app import app


@app.task
def perform_trial(trial_id: int) -> None:
    from apps.catalogue import trials

    trials.perform(trial_id)
