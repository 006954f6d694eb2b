"""Whether a case from a commit asks its SUT a fair question. This reads code, and runs none."""
