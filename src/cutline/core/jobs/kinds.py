"""The kinds of job."""

from enum import StrEnum


class Kind(StrEnum):
    PROMO = "promo"
    GENERATE = "generate"
    TAG = "tag"  # Internal: lists and statistics leave it out unless asked.
