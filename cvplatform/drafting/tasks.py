from typing import Any

from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.jobs.registry import cleanup_requested, register_job
from cvplatform.drafting.comparisons import delete_expired_comparisons, generate_rationales
from cvplatform.drafting.models import Comparison
from modelzoo.monitor import Monitor


@register_job("comparison", _("Drafts of other systems"))
def run_comparison(monitor: Monitor, comparison: int, runs: list[int], charge: str, fact: str) -> str:
    generate_rationales(Comparison.objects.get(pk=comparison), runs, charge, fact, monitor)
    return reverse("drafting:page")


@receiver(cleanup_requested)
def handle_cleanup_request(**kwargs: Any) -> None:
    delete_expired_comparisons()
