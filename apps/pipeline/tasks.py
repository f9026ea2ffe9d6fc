from celery_worker.app import app


@app.task
def execute_run(run_id: int) -> None:
    from apps.pipeline import execution, workers

    execution.execute(run_id, workers.this_worker())
