"""Erasing a job's or a tenant's media and text, while the trail stays."""
