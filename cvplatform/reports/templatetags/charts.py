from django import template
from django.utils.html import format_html

from cvplatform.reports.figures.charts import Chart
from cvplatform.reports.figures.svg import apply_dark_colors, render_svg, to_data_url

register = template.Library()


@register.simple_tag(name="picture")
def render_picture(chart: Chart, description: str, stamp: str = "") -> str:
    """Render `chart` as a picture element with a light and a dark image."""
    image = render_svg(chart, stamp)
    return format_html(
        '<picture><source media="screen and (prefers-color-scheme: dark)" srcset="{}">'
        '<img src="{}" alt="{}"></picture>',
        to_data_url(apply_dark_colors(image)),
        to_data_url(image),
        description,
    )
