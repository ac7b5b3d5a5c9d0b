"""The `[presets.NAME]` settings."""

from __future__ import annotations

from typing import Any

from cutline.core.settings_table import Table

PRESETS: Table[dict[str, dict[str, Any]]] = Table("presets", dict[str, dict[str, Any]], {})
TABLES = (PRESETS,)
