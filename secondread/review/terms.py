"""The decisions that an expert can take, and the faults that they can mark."""

from enum import StrEnum

from secondread.language import gettext_noop


class Decision(StrEnum):
    APPROVED = "approved"
    CORRECTED = "corrected"
    REJECTED = "rejected"


DECISIONS = {
    Decision.APPROVED: gettext_noop("Approved"),
    Decision.CORRECTED: gettext_noop("Approved with corrections"),
    Decision.REJECTED: gettext_noop("Rejected"),
}
FAULTS = {
    "invented": gettext_noop("Invented"),
    "wrong": gettext_noop("Wrong"),
    "misattributed": gettext_noop("Misattributed"),
    "unclear": gettext_noop("Unclear"),
    "omitted": gettext_noop("Omitted"),
}
SEVERITIES = {"minor": gettext_noop("minor"), "major": gettext_noop("major")}
