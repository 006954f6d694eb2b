"""Readers of test results, one for each `runner`. All that they read is untrusted."""
