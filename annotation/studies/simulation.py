"""Simulated ratings for the demo. They use the same assignment and submission code as human ratings."""

from collections.abc import Callable, Mapping

from annotation.studies import raters, scheduler, submissions
from annotation.studies.models import Item, Study
from modelzoo.errors import InputError

RatingFunction = Callable[[Item, str], Mapping[str, int]]  # (item, candidate text) -> value by criterion name


def simulate_rater(study: Study, name: str, rate_candidate: RatingFunction) -> None:
    """Rate every case that is available to the rater `name`, who is invited if necessary."""
    if not study.simulated:
        raise InputError(f"Study {study.name!r} does not accept simulated ratings; create it with simulated=True.")
    criteria = list(study.criteria.values_list("name", flat=True))
    token = (study.raters.filter(name=name).first() or raters.invite(study, name)).token
    while True:
        with raters.lock_by_token(token) as rater:
            if not (assignment := scheduler.get_next_assignment(rater)):
                return
            ratings = [rate_candidate(assignment.item, text) for text in assignment.texts]
            answers = [
                submissions.AnswerPayload(values=[rating[criterion] for criterion in criteria]) for rating in ratings
            ]
            submissions.save_submission(
                rater,
                assignment,
                submissions.SubmissionPayload(number=assignment.number, key="simulated", answers=answers),
            )
