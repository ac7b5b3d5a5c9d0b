"""Holding tenants to their quotas, and showing and deleting what they store."""
