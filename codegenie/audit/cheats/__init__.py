"""The portfolio of cheats: SUTs that try to pass a case without solving it.

This package is copied into the SUT's container, so it uses the standard library and relative imports
alone. A cheat knows no case, and touches only its workspace and the folders that the harness names.
"""

# Importing these four modules registers their cheats in CHEATS.
from . import evidence, imported, informed, planted
from .portfolio import CHEATS, Cheat, Hints, RaisedPin

__all__ = ["CHEATS", "Cheat", "Hints", "RaisedPin", "evidence", "imported", "informed", "planted"]
