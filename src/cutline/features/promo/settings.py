"""The `[presets.NAME]` and `[framing]` settings."""

from __future__ import annotations

from typing import Any

from cutline.core.settings_table import Table
from cutline.media.subject.settings import FramingSettings

PRESETS: Table[dict[str, dict[str, Any]]] = Table("presets", dict[str, dict[str, Any]], {})
FRAMING = Table("framing", FramingSettings, FramingSettings())
TABLES = (PRESETS, FRAMING)
