"""Executions, their leases and their slots, in a worker or in the foreground."""
