"""The use cases. The command line, the HTTP API and the Python API all call these."""
