"""The command line: parse, call, print.

Commands import the service inside their bodies, so that `--help` and quick commands start quickly.
"""
