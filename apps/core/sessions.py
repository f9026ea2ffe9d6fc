"""Django's sessions in the database, read more quickly, as every request reads one.

A row's key is a hash of its cookie, so that a copy of the database signs nobody in.
"""

from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from apps.core import prepared
from apps.core.models import hashed


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        session = prepared.get(Session, _stored(self.session_key))
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        session = super().create_model_instance(data)
        session.session_key = _stored(session.session_key)
        return session

    def exists(self, session_key: str) -> bool:
        return super().exists(_stored(session_key))

    def delete(self, session_key: str | None = None) -> None:
        super().delete(_stored(session_key or self.session_key))


def _stored(key: str | None) -> str:
    return hashed(key or "")[:40]
