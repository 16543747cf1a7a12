"""Inviting raters, and managing their links, consent and exclusion."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.studies import designing, quota
from annotation.studies.models import Item, Rater, Study
from annotation.studies.models.raters import generate_token
from modelzoo.errors import InputError
from modelzoo.i18n import Message

DEFAULT_LINK_DAYS = 30


@contextmanager
def lock_by_token(token: str) -> Iterator[Rater]:
    """Open a transaction that locks the rater and their study, which serializes the study's saves."""
    with transaction.atomic():
        yield Rater.objects.select_related("study").select_for_update(no_key=True).get(token=token)


def invite(study: Study, name: str = "", days: int = DEFAULT_LINK_DAYS, user: User | None = None) -> Rater:
    """Create a rater, whose `get_absolute_url()` is their link."""
    designing.reject_imported_study(study)
    with designing.lock_study(study):
        pseudonym = f"R{study.raters.count() + 1}"
        if study.raters.filter(name=name or pseudonym).exists():
            raise InputError(
                Message("rater.name_taken", "This study already has a rater called “{name}”.").format(
                    name=name or pseudonym
                )
            )
        expires = timezone.now() + timedelta(days=days)
        return study.raters.create(name=name or pseudonym, pseudonym=pseudonym, expires=expires, user=user)


def get_or_invite_staff_rater(study: Study, user: User) -> Rater:
    """Return the rater for the staff member `user` with a renewed link, or invite one."""
    rater = study.raters.filter(user=user).first()
    return renew_link(rater) if rater else invite(study, _("{user} (staff)").format(user=user.username[:80]), user=user)


def renew_link(rater: Rater, days: int = DEFAULT_LINK_DAYS) -> Rater:
    rater.expires = timezone.now() + timedelta(days=days)
    rater.save(update_fields=["expires"])
    return rater


def revoke_link(rater: Rater) -> None:
    """Invalidate the link permanently and release the rater's holds. A later renewal uses a new token."""
    with lock_by_token(rater.token) as rater:
        rater.token, rater.expires = generate_token(), None
        rater.save(update_fields=["token", "expires"])
        release_rater_holds(rater)


def record_consent(rater: Rater, background: str) -> None:
    Rater.objects.filter(pk=rater.pk, consented=None).update(consented=timezone.now(), background=background)


def withdraw_rater(rater: Rater) -> None:
    """Exclude the rater and erase their background. Their working time is kept, for payment."""
    with lock_by_token(rater.token) as rater:
        rater.withdrawn, rater.background = rater.withdrawn or timezone.now(), ""
        rater.save(update_fields=["withdrawn", "background"])
        exclude_rater(rater, "withdrew")


def exclude_rater(rater: Rater, reason: str) -> None:
    """Exclude the rater's ratings from the results and free their quota slots. Nothing is deleted."""
    with lock_by_token(rater.token) as rater:
        rater.excluded, rater.exclusion_reason = True, reason
        rater.save(update_fields=["excluded", "exclusion_reason"])
        if not rater.study.imported:
            release_rater_holds(rater)
            rater.assignments.update(in_quota=False)
            reallocate_rater_slots(rater)


def include_rater(rater: Rater) -> None:
    """Undo an exclusion. A slot that another rater has taken since stays with that rater."""
    with lock_by_token(rater.token) as rater:
        if rater.withdrawn:
            raise InputError(
                Message("rater.cannot_include_withdrawn", "A rater who has withdrawn cannot be included again.")
            )
        rater.excluded, rater.exclusion_reason = False, ""
        rater.save(update_fields=["excluded", "exclusion_reason"])
        if not rater.study.imported:
            reallocate_rater_slots(rater)


def release_rater_holds(rater: Rater) -> None:
    quota.release_holds(rater.study, rater.assignments.filter(held_until__isnull=False))


def reallocate_rater_slots(rater: Rater) -> None:
    quota.reallocate_slots(rater.study, Item.objects.filter(pk__in=rater.assignments.values("item")))
