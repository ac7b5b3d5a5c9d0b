"""The job contract and what carries it out. It names no feature and no kind of job."""
