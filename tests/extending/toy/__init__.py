"""A kind of job that counts sheep. Tests copy this folder into the package, as a feature."""
