"""The part of the hardening that runs beside the code under test. docs/audit.md describes it.

Every Python process of a check loads `trust`, `journal`, `imports`, `user_site` and
`virtual_environment`, so those import nothing slow (not even `typing`). The others are loaded when pytest is.
"""
