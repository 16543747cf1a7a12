"""Configurations, runs, their outputs and their external scores."""
