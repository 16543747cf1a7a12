"""Reports. A report computes records, sections turn them into text, tables and charts, and formats render those."""
