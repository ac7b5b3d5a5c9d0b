"""Stored files, in a local folder or S3-compatible storage."""
