"""What runs in the two containers of a sealed check. docs/sealed.md describes it.

It uses the standard library alone, and keeps to Python 3.8, since part of it runs on the case's own Python.
"""
