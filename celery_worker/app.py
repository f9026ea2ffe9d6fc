import logging
import threading

from celery import Celery
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

QUEUES = ("cpu", "gpu")

app = Celery("secondread")
app.config_from_object("django.conf:settings", namespace="CELERY")

woken = threading.Event()


@app.task
def look_for_work() -> None:
    """Ends at once, as the work is done in another thread. So no message is ever held for as long as a shard takes."""
    woken.set()


def wake(queue: str) -> None:
    """Workers also look by themselves, so a broker that is down is worth neither a wait nor an error."""
    try:
        look_for_work.apply_async(queue=queue, retry=False)
    except OperationalError as error:
        logger.warning("The broker could not be reached: %s", error)
