from django.contrib.auth import password_validation
from django.utils.translation import gettext as _


class MinimumLengthValidator(password_validation.MinimumLengthValidator):
    """Replaces Django's error message, which has no Chinese translation."""

    def get_error_message(self) -> str:
        return _("This password is too short. It needs at least {minimum} characters.").format(minimum=self.min_length)
