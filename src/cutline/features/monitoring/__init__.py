"""Statistics, metrics, trends and policy replay."""
