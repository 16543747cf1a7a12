"""Tags and filters that every template can use without loading them."""

from django import template
from django.apps import apps
from django.utils.safestring import SafeString, mark_safe

from annotation.translation import translate_message

register = template.Library()
register.filter("translate_message", translate_message)


@register.simple_tag(takes_context=True, name="slot")
def render_slot(context: template.Context, name: str) -> SafeString:
    """Render `APP/slots/NAME.html` of each app that has one, so that a page need not know the apps above its own."""
    assert context.template
    fragments = []
    for app in apps.get_app_configs():
        try:
            fragment = context.template.engine.get_template(f"{app.label}/slots/{name}.html")
        except template.TemplateDoesNotExist:
            continue
        fragments.append(fragment.render(context))
    return mark_safe("".join(fragments))
