"""Following up remote work after its job has ended."""
