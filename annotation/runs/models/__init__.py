from annotation.runs.models.configurations import NAME_TAKEN, PREDICTED_SUFFIX, Configuration, pre_rename
from annotation.runs.models.runs import Output, Run, RunCounts, RunQuerySet, TrainingSet
from annotation.runs.models.scores import ExternalScore, Score

__all__ = [
    "NAME_TAKEN",
    "PREDICTED_SUFFIX",
    "Configuration",
    "ExternalScore",
    "Output",
    "Run",
    "RunCounts",
    "RunQuerySet",
    "Score",
    "TrainingSet",
    "pre_rename",
]
