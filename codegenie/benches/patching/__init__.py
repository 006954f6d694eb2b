"""Applying an untrusted patch to a tree, as SWE-bench's harness would. No path of it touches the disk."""
