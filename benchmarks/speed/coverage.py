"""Finds the pages that the table leaves out."""

import os
import re
from collections.abc import Iterable, Iterator

import django
from django.urls import URLResolver, get_resolver, resolve

from benchmarks.speed.user import User

_NOT_TIMED = re.compile(
    r"""
    ^\^?api/                       # The table has a column for these.
    | /rate/<int:assignment_id>/   # A rater's own items, which benchmarks.long_screens times.
    | ^(join|crowd|language)/      # They set a cookie, and read no data.
    | (audio|\.zip)$               # Stored files, sent as they are.
    """,
    re.VERBOSE,
)


def untimed(user: User) -> list[str]:
    """The routes that nobody visited, but for those that refuse a GET."""
    os.environ.update(SECONDREAD_HOME=str(user.site.home), DJANGO_SETTINGS_MODULE="apps.core.settings")
    django.setup()
    left = set(_routes(get_resolver().url_patterns)) - {resolve(path).route for path in user.visited}
    wanted = sorted(route for route in left if not _NOT_TIMED.search(route))
    return [route for route in wanted if user.status("/" + re.sub("<[^>]+>", "1", route)) != 405]


def _routes(patterns: Iterable, prefix: str = "") -> Iterator[str]:
    for each in patterns:
        route = prefix + str(each.pattern)
        yield from _routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]
