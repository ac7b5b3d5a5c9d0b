"""Offering jobs to workers. DBOS does that and nothing else, and is used nowhere else."""
