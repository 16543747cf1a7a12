"""Confidence intervals, paired tests, agreement, correlation and power.

Results are lists of flat records, ready for JSON or `pandas.DataFrame`. An undefined value is None, and the record's
`reason` says why.
"""
