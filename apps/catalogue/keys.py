"""Endpoints' keys are encrypted with the data folder's secret key, so a copy of the database does not reveal them."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from apps.catalogue.models import AddedModel
from secondread.engines.base import ModelError
from secondread.engines.endpoint import Endpoint


def sealed(key: str) -> str:
    return _cipher().encrypt(key.encode()).decode() if key else ""


def unlocked(model: AddedModel) -> Endpoint:
    try:
        return model.endpoint(_cipher().decrypt(model.sealed_key).decode() if model.sealed_key else "")
    except InvalidToken:
        problem = _("The API key of {name} was saved with another data folder. An administrator must enter it again.")
        raise ModelError(problem.format(name=model.name)) from None


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("endpoint keys", "", algorithm="sha256").digest()))
