"""The stages that turn a job's sources into gated assets."""
