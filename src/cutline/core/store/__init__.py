"""The SQL of jobs, their trails and their files."""
