"""Runs one job in one container. This package is internal, and the only one that imports docker."""
