from celery import Celery

QUEUES = ("cpu", "gpu")

app = Celery("secondread")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
