"""Moving batches on: making their next jobs, comparing pictures, and counting what has ended."""
