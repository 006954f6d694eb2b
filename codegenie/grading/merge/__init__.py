"""Whether an answer could be merged as it stands, apart from being right. Start with `judge.py`."""
