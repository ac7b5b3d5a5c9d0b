"""The `[tagging]` settings."""

from __future__ import annotations

from cutline.core.settings_table import Table
from cutline.media.tagging.settings import TaggingSettings

TAGGING = Table("tagging", TaggingSettings, TaggingSettings())
TABLES = (TAGGING,)
