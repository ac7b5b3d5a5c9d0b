"""Checking quotas, and listing or deleting what a tenant stores."""
