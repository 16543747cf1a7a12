"""Automatic metrics: `count(cases, outputs).scores()`. `modelzoo.stats.automatic` adds intervals and tests."""

from modelzoo.metrics.counts import Counts, count, count_systems
from modelzoo.metrics.registry import METRICS, OVERALL_METRICS

__all__ = ["METRICS", "OVERALL_METRICS", "Counts", "count", "count_systems"]
