"""The settings from the environment that can be mistyped."""

import os
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import tzlocal

from secondread.errors import UserError


def time_zone() -> str:
    """A machine that names no zone, or two, gets UTC. Every time is shown with its zone, so that misleads nobody."""
    name = os.environ.get("SECONDREAD_TIME_ZONE")
    try:
        return ZoneInfo(name or tzlocal.get_localzone_name() or "UTC").key
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        if not name:
            return "UTC"
        raise UserError(f'"{name}" is not a time zone. Set SECONDREAD_TIME_ZONE to one like Europe/Paris.') from error


def proxies() -> int:
    if not (count := os.environ.get("SECONDREAD_PROXIES") or "0").isdecimal():
        raise UserError(f'SECONDREAD_PROXIES is "{count}". It takes the number of proxies, such as 1.')
    return int(count)
