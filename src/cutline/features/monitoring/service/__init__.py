"""What operators ask: statistics, charts, metrics, usage, trends and replay."""
