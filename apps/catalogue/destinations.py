"""Where a run's dialogues go."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from apps.catalogue import naming, pools
from secondread.errors import UserError
from secondread.text import listed


class Destination(BaseModel):
    model: str = Field(description="An endpoint's name.")
    host: str
    remote: bool = Field(description="Whether dialogues leave the machine.")
    encrypted: bool


@dataclass(frozen=True)
class Destinations:
    endpoints: Sequence[Destination]

    @classmethod
    def pinned(cls, pins: naming.Pins) -> "Destinations":
        return cls([Destination(model=name, **pin) for name, pin in pins.items() if "host" in pin])

    @classmethod
    def of(cls, models: Iterable[str]) -> "Destinations":
        return cls.pinned(naming.pin(models))

    @classmethod
    def chosen(cls, method: str, models: Sequence[str], pool: str) -> "Destinations | None":
        """For a form as it stands. None if its choice of models will be refused."""
        try:
            return cls.of(model for own in pools.cast(method, models, pool).values() for model in own)
        except UserError:
            return None

    @property
    def remote_hosts(self) -> list[str]:
        return sorted({each.host for each in self.endpoints if each.remote})

    def check(self, agreed: Collection[str] | None) -> None:
        """`agreed` has the hosts that the user was told of, where they were asked."""
        if agreed is not None and (others := [host for host in self.remote_hosts if host not in agreed]):
            problem = _("Nothing was started, as the dialogues would go to {hosts}. If that is right, start again.")
            raise UserError(problem.format(hosts=listed(others)))

    def __str__(self) -> str:
        if not self.remote_hosts:
            if hosts := sorted({each.host for each in self.endpoints}):
                words = _("Dialogues go to a server on this machine ({hosts}). None is sent to another machine.")
                return words.format(hosts=listed(hosts))
            return _("Models run on this machine, and no dialogue leaves it.")
        words = _("Dialogues leave this machine: they go to {hosts}, for {models}.")
        remote = [each for each in self.endpoints if each.remote]
        said = [words.format(hosts=listed(self.remote_hosts), models=listed([each.model for each in remote]))]
        if plain := sorted({each.host for each in remote if not each.encrypted}):
            said.append(_("The connection to {hosts} is not encrypted.").format(hosts=listed(plain)))
        return " ".join(said)
