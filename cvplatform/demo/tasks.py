from django.utils.translation import gettext_lazy as _

from annotation.jobs.registry import register_job
from cvplatform.demo.content import create_demo_corpus, create_demo_studies
from modelzoo.monitor import Monitor


@register_job("demo_corpus", _("Demo corpus"))
def run_corpus_job(monitor: Monitor) -> str:
    return create_demo_corpus(monitor).get_absolute_url()


@register_job("demo_studies", _("Demo studies"))
def run_studies_job(monitor: Monitor, runs: list[int]) -> str:
    return create_demo_studies(runs, monitor).get_absolute_url()
