import sys
from typing import Any

from apps.core import commands


class Command(commands.Command):
    help = "Check the set-up. It changes nothing, and exits with 1 on a problem."
    stores = False

    def handle(self, **options: Any) -> None:
        from apps.site.doctor import examine

        found = list(examine())
        healthy = all(each.level != "problem" for each in found)
        lines = (f"{each.level:<8} {each.check:<9} {each.message}" for each in found)
        self.result({"ok": healthy, "checks": [each._asdict() for each in found]}, "\n".join(lines))
        if not healthy:
            sys.exit(1)
