"""The demo: synthetic judgments and simulated raters."""
