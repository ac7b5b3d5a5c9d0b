"""Uploads, their variants for the web, and the pictures that jobs use."""
