"""Django's sessions in the database, read more quickly, as every request reads one."""

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from apps.core import prepared


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        session = prepared.get(Session, self.session_key)
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None
