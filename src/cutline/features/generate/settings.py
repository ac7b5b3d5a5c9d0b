"""The `[providers.NAME]` settings."""

from __future__ import annotations

from cutline.core.settings_table import Table
from cutline.providers.settings import ProviderSettings

PROVIDERS: Table[dict[str, ProviderSettings]] = Table("providers", dict[str, ProviderSettings], {})
TABLES = (PROVIDERS,)
