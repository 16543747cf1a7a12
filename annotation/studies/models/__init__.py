from annotation.studies.models.designs import DESIGN_FROZEN, Criterion, ScaleType, Study, StudyState
from annotation.studies.models.items import Candidate, Item
from annotation.studies.models.raters import Assignment, AssignmentPurpose, AssignmentStatus, Rater
from annotation.studies.models.ratings import ErrorCategory, Mark, Note, Rating, Submission
from annotation.studies.models.systems import StudyScore, StudySystem

__all__ = [
    "DESIGN_FROZEN",
    "Assignment",
    "AssignmentPurpose",
    "AssignmentStatus",
    "Candidate",
    "Criterion",
    "ErrorCategory",
    "Item",
    "Mark",
    "Note",
    "Rater",
    "Rating",
    "ScaleType",
    "Study",
    "StudyScore",
    "StudyState",
    "StudySystem",
    "Submission",
]
