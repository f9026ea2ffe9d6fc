"""The one exception whose message is meant for the user."""

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")


class UserError(Exception):
    """Something the user can put right. The message names the cause and, where there is one, the fix."""


def validated(model: type[Model], values: object, where: str = "") -> Model:
    """Says which setting is wrong and why, in place of pydantic's own report."""
    from pydantic import ValidationError

    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        path = " ".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        cause = "is not a setting" if first["type"] == "extra_forbidden" else cause[0].lower() + cause[1:]
        place = ", ".join(filter(None, [where, path]))
        raise UserError(f"{place}: {cause}." if place else f"{cause[0].upper()}{cause[1:]}.") from error


def located(cause: str, file: str, line: int | None = None) -> UserError:
    return UserError(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")
