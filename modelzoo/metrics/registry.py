"""The registry of scorers and metrics, in the order of the report's columns."""

from modelzoo.metrics.bleu import build_bleu_scorer
from modelzoo.metrics.checker import CHECKER_SCORER
from modelzoo.metrics.chrf import CHRF_SCORER
from modelzoo.metrics.details import DETAIL_SCORER
from modelzoo.metrics.rouge import build_rouge_scorer

SCORERS = [
    build_bleu_scorer("characters"),
    build_rouge_scorer("characters"),
    CHRF_SCORER,
    build_bleu_scorer("words"),
    build_rouge_scorer("words"),
    DETAIL_SCORER,
    CHECKER_SCORER,
]

METRICS = {metric.name: metric for scorer in SCORERS for metric in scorer.metrics}
SCORER_BY_METRIC = {metric.name: scorer for scorer in SCORERS for metric in scorer.metrics}
OVERALL_METRICS = [name for name, metric in METRICS.items() if metric.group != "kinds"]


def get_signatures() -> dict[str, str]:
    return {scorer.name: scorer.signature for scorer in SCORERS}
