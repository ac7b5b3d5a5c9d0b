"""Numbered schema migrations. They only go forward."""
