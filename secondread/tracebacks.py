"""Tracebacks for logs. An error's message can quote a dialogue, so only its kind and place are told."""

import traceback


def outline(error: BaseException) -> str:
    """With its causes, the earliest first."""
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and not any(cause is seen for seen in chain):
        chain.append(cause)
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    return "\nwhich led to:\n".join("".join(traceback.format_tb(e.__traceback__)) + _kind(e) for e in reversed(chain))


def _kind(error: BaseException) -> str:
    """The system and the database say why they failed without quoting their data."""
    name = type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return f"{name}: {error}".partition("\n")[0] if name == "OperationalError" else name
