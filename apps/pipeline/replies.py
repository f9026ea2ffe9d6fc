"""Where workers cache their models' replies.

With SQLite there is one machine, and the cache is a file in the data folder. With a database server, that folder may be
a network share, which would corrupt such a file. The cache is then a table: every worker reads it, so a dead one's
replies are not lost, and a corpus's replies go when it does.
"""

import json
from contextlib import closing
from dataclasses import asdict

from django.conf import settings
from django.db import connection
from pydantic import TypeAdapter

from apps.corpus.models import Corpus
from apps.pipeline.models import CachedReply, Run
from secondread.engines.base import Reply
from secondread.engines.cache import ReplyCache
from secondread.engines.pool import Cache

_REPLY = TypeAdapter(Reply)


def cache_for(run: Run) -> Cache:
    if connection.vendor == "sqlite":
        return ReplyCache(settings.DATA_HOME / "replies.sqlite3", corpus=run.corpus_id)
    return DatabaseCache(run.corpus_id)


def forget_deleted() -> None:
    """The replies about corpora that are gone. With a database server, the file is only left over from before it."""
    path = settings.DATA_HOME / "replies.sqlite3"
    if connection.vendor == "sqlite":
        with closing(ReplyCache(path)) as cache:
            cache.keep_only(Corpus.objects.values_list("id", flat=True))
    else:
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink(missing_ok=True)


class DatabaseCache:
    def __init__(self, corpus_id: int) -> None:
        self._corpus_id = corpus_id

    def get(self, key: str) -> Reply | None:
        for body in CachedReply.objects.filter(corpus=self._corpus_id, key=key).values_list("body", flat=True):
            return _REPLY.validate_python(json.loads(body))
        return None

    def put(self, key: str, reply: Reply) -> None:
        row = CachedReply(corpus_id=self._corpus_id, key=key, body=json.dumps(asdict(reply)))
        CachedReply.objects.bulk_create([row], ignore_conflicts=True)

    def close(self) -> None:
        pass
