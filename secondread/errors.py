"""The one exception whose message is meant for the user."""

from typing import TYPE_CHECKING, TypeVar

from secondread.language import gettext as _
from secondread.language import gettext_noop, numeral, spoken_language

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound="BaseModel")

# pydantic speaks only English. These say the same in other languages, by its type of error.
_CAUSES = {
    kind: cause
    for kinds, cause in {
        "missing": gettext_noop("this setting is required"),
        "greater_than": gettext_noop("the value must be greater than {gt}"),
        "greater_than_equal": gettext_noop("the value must be at least {ge}"),
        "less_than": gettext_noop("the value must be less than {lt}"),
        "less_than_equal": gettext_noop("the value must be at most {le}"),
        "int_type int_parsing int_parsing_size int_from_float": gettext_noop("the value must be a whole number"),
        "float_type float_parsing finite_number": gettext_noop("the value must be a number"),
        "bool_type bool_parsing": gettext_noop("the value must be true or false"),
        "string_type string_unicode": gettext_noop("the value must be text"),
        "string_too_short": gettext_noop("the text is too short (minimum length: {min_length})"),
        "string_too_long": gettext_noop("the text is too long (maximum length: {max_length})"),
        "list_type tuple_type set_type": gettext_noop("the value must be a list"),
        "too_short": gettext_noop("the list is too short (minimum length: {min_length})"),
        "too_long": gettext_noop("the list is too long (maximum length: {max_length})"),
        "dict_type model_type model_attributes_type": gettext_noop("the value must be a set of named settings"),
        "enum literal_error": gettext_noop("the value must be one of these: {expected}"),
    }.items()
    for kind in kinds.split()
}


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
        cause = _cause(first)
        if place := ", ".join(filter(None, [where, path])):
            raise located(f"{cause}.", place) from error
        raise UserError(f"{cause[0].upper()}{cause[1:]}.") from error


def located(cause: str, file: str, line: int | None = None) -> UserError:
    if line:
        return UserError(_("{file}, line {line}: {cause}").format(file=file, line=line, cause=cause))
    return UserError(_("{place}: {cause}").format(place=file, cause=cause))


def _cause(error: "ErrorDetails") -> str:
    if error["type"] == "extra_forbidden":
        return _("is not a setting")
    if error["type"] == "value_error" or spoken_language() == "en":
        cause = error["msg"].removeprefix("Value error, ")
        return cause[0].lower() + cause[1:]
    limits = {
        name: numeral(limit, ",.12g") if isinstance(limit, int | float) else str(limit).replace("' or '", "', '")
        for name, limit in error.get("ctx", {}).items()
    }
    return _(_CAUSES.get(error["type"], gettext_noop("the value is not valid"))).format(**limits)
