"""The environment of a Python project: what it declares, resolved as of a commit's date."""
