"""Executions and their leases, in a worker or in the foreground."""
