from datetime import timedelta

from django import template
from django.utils.translation import gettext as _

register = template.Library()


@register.filter(name="duration")
def format_duration(value: timedelta | float | None) -> str:
    """Format `value`, a timedelta or a number of seconds, in its two largest units."""
    if value is None:
        return ""
    minutes, seconds = divmod(round(value.total_seconds() if isinstance(value, timedelta) else value), 60)
    hours, minutes = divmod(minutes, 60)
    parts = {"hours": hours, "minutes": minutes, "seconds": seconds}
    if hours:
        return _("%(hours)d h %(minutes)d min") % parts
    return _("%(minutes)d min %(seconds)d s") % parts if minutes else _("%(seconds)d s") % parts
