"""The digest of a case: what `codegenie sign` writes and every run checks."""

from codegenie.core.digests import compute_case_dir_digest

__all__ = ["compute_case_dir_digest"]
