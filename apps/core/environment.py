"""The settings from the environment that can be mistyped."""

import os
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import tzlocal

from secondread.errors import UserError


def time_zone() -> str:
    try:
        if name := os.environ.get("SECONDREAD_TIME_ZONE"):
            return ZoneInfo(name).key
        return tzlocal.get_localzone_name() or "UTC"  # A container may name none.
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        cause = f'"{name}" is not a time zone' if name else "This machine's time zone is unclear"
        raise UserError(f"{cause}. Set SECONDREAD_TIME_ZONE to a name such as Europe/Paris.") from error


def proxies() -> int:
    if not (count := os.environ.get("SECONDREAD_PROXIES") or "0").isdecimal():
        raise UserError(f'SECONDREAD_PROXIES is "{count}". It takes the number of proxies, such as 1.')
    return int(count)
