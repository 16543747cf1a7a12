from django.utils.translation import gettext

from modelzoo.metrics import METRICS


def get_metric_title(name: str) -> str:
    """Return the translated title of a built-in metric, or `name` for an external metric."""
    if name not in METRICS:
        return name
    title = gettext(METRICS[name].title)
    return gettext("%(metric)s on words") % {"metric": title} if METRICS[name].group == "words" else title
