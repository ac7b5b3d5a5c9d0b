"""What tenants store: the totals, the lists, and brand files."""
