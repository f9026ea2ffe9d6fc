"""The Celery app, its queues, and the one task, which wakes a worker."""
