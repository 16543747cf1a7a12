from django import template

from annotation.studies.localization import select_translation

register = template.Library()
register.filter(select_translation)
