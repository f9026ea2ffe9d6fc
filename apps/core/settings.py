"""Django settings. Users change them through the environment: see docs/running.md."""

import os
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import platformdirs
from django.utils.functional import lazy

from apps.core import environment
from secondread import language, limits

ROOT = Path(__file__).resolve().parents[2]
DATA_HOME = Path(os.environ.get("SECONDREAD_HOME") or platformdirs.user_data_dir("secondread")).expanduser().resolve()
SITE_URL = os.environ.get("SECONDREAD_URL", "").rstrip("/")

DEBUG = False
# Read on first use, so that commands which store nothing need no data folder.
SECRET_KEY = lazy(cache((DATA_HOME / "secret-key").read_text), str)()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(SITE_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
BEHIND_TLS = SITE_URL.startswith("https:")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
SESSION_ENGINE = "apps.core.sessions"
SESSION_COOKIE_NAME = "secondread_session"
CSRF_COOKIE_NAME = "secondread_csrf"
SESSION_COOKIE_AGE = 30 * 24 * 3600

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "apps.core",
    "apps.corpus",
    "apps.annotation",
    "apps.catalogue",
    "apps.pipeline",
    "apps.consort",
    "apps.site",
]
MIDDLEWARE = [
    "apps.core.middleware.behind_tls",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.core.middleware.private_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "apps.core.middleware.one_language",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "apps.core.bodies.bounded",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "apps.site.oversight.Oversight",
]
ROOT_URLCONF = "apps.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.pipeline.workers.context",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.l10n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "apps.core.templatetags.display",
                "apps.core.templatetags.fixed",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATIC_ROOT = ROOT / "static"

DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True)
    if (url := os.environ.get("DATABASE_URL"))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_HOME / "secondread.sqlite3", "CONN_MAX_AGE": None}
}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        # Writers queue at BEGIN instead of failing halfway, and a commit is on disk before it is acknowledged.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000",
    }
elif DATABASES["default"]["ENGINE"] == "django.db.backends.postgresql":
    DATABASES["default"]["ENGINE"] = "apps.core.postgresql"
    # `restore` knows the installation's other processes by that name.
    DATABASES["default"].setdefault("OPTIONS", {})["application_name"] = "secondread"
    DATABASES["default"]["OPTIONS"].setdefault("connect_timeout", 10)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = environment.time_zone()
LANGUAGE_CODE = "en"
LANGUAGES = list(language.LANGUAGES.items())
LOCALE_PATHS = [language.LOCALE]
LANGUAGE_COOKIE_NAME = "secondread_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600

LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.TYPED
DATA_UPLOAD_MAX_NUMBER_FILES = limits.UPLOADED_FILES
DATA_UPLOAD_MAX_NUMBER_FIELDS = limits.FIELDS
FILE_UPLOAD_TEMP_DIR = DATA_HOME / "uploads"  # The system's folder may be in memory, and is no place for clinical text.

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.core.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["apps.site.oversight.MayRead"],
    "DEFAULT_PARSER_CLASSES": [
        "apps.core.bodies.JSONParser",
        "rest_framework.parsers.FormParser",
        "apps.core.bodies.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "apps.core.negotiation.FirstRenderer",
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "EXCEPTION_HANDLER": "apps.core.api.exception_handler",
    "PAGE_SIZE": 100,
    "NUM_PROXIES": environment.proxies(),  # With none, X-Forwarded-For is not believed.
}
SPECTACULAR_SETTINGS = {
    "OAS_VERSION": "3.1.0",  # The first whose schemas are those that pydantic writes.
    "COMPONENT_SPLIT_REQUEST": True,  # Otherwise an uploaded file is described as its address.
    "POSTPROCESSING_HOOKS": [],  # The usual one would name each list of choices a second time.
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATION_PARAMETERS": False,
}

CELERY_BROKER_URL = os.environ.get("BROKER_URL") or "filesystem://localhost"
if CELERY_BROKER_URL.startswith("filesystem:"):
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {
        "data_folder_in": str(DATA_HOME / "queue"),
        "data_folder_out": str(DATA_HOME / "queue"),
        "control_folder": str(DATA_HOME / "queue-control"),
    }
else:  # A request that queues work must not wait for a broker that is down, or one that has stopped answering.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 1}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # A worker tries for ever.
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # No task is long. Unset, it logs a warning.
CELERY_TASK_DEFAULT_QUEUE = "cpu"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "apps.core.logs.Formatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # It would warn of every refused request. Its own handlers only mail errors, or print them in full.
    "loggers": {"django": {"level": "ERROR", "handlers": []}},
}
