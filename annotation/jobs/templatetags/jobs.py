from django import template

from annotation.jobs.models import prefetch_subjects

register = template.Library()
register.filter("prefetch_subjects", prefetch_subjects)
