from datetime import datetime

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _


def written(moment: datetime) -> str:
    """In the site's zone, which it names. A zone with no abbreviation goes by its offset, as in "UTC+04"."""
    local = timezone.localtime(moment)
    clock, zone = date_format(local, _("j M Y, H:i")), local.strftime("%Z")
    return f"{clock} {zone if zone.isalpha() else 'UTC' + zone}"
