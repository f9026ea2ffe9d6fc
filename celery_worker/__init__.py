"""The Celery app and its queues. Tasks live with the app that owns them."""
