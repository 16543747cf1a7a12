"""The `grounded` system: extracts details from the fact and composes a rationale that states only supported ones."""
