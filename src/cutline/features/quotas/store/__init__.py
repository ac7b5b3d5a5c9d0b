"""Each tenant's totals, and the things that they count."""
