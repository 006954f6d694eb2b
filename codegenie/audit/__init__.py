"""The audit, which asks whether a bench can be gamed. This package is internal.

It runs the reference fix, a SUT that does nothing, and a portfolio of cheats on each case.
"""
