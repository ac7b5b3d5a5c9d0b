"""The `generate` job: buy a clip from a provider once, wait within a deadline, check it and publish it."""
