"""The synthetic series set against the record: statistics of both, and a verdict on each."""
