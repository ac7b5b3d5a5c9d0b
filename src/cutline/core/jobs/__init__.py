"""The job contract: states, budgets and events, with no I/O."""
