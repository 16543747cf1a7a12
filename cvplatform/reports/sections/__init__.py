"""Each module turns some of a report's records into document blocks, in the active language."""
