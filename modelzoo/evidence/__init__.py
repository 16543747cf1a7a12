"""Extraction of details and their evidence spans from a fact, and verification of a rationale against them."""
