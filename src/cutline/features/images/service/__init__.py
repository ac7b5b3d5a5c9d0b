"""The use cases of a server that takes uploads and delivers their variants."""
