"""Making cases from a repository's commits: `case mine`, and `case from-commit` for one of them."""
