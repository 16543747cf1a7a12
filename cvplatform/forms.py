from django.forms.renderers import TemplatesSetting


class SiteFormRenderer(TemplatesSetting):
    """Renders `{{ form }}` and `{{ field.as_field_group }}` with the site's templates."""

    form_template_name = "partials/form.html"
    field_template_name = "partials/field.html"
