"""The selftest, which asks whether this engine isolates. This package is internal.

It runs hostile but harmless fixtures through the real pipeline. table.py lists them.
"""
