"""The one exception whose message is meant for the user."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and, where there is one, the fix."""


def located(cause: str, file: str, line: int | None = None) -> UserError:
    return UserError(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")
