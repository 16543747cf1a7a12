from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from annotation.studies.models import Study
from annotation.translation import translate_message
from modelzoo.errors import InputError

View = Callable[..., HttpResponse]


def study_action(url_name: str) -> Callable[[Callable[..., HttpResponse | None]], View]:
    """Make a POST view from a function of the study. It redirects to `url_name`, and flashes any `InputError`."""

    def decorate(action: Callable[..., HttpResponse | None]) -> View:
        @require_POST
        @wraps(action)
        def handle_request(request: HttpRequest, pk: int, **kwargs: object) -> HttpResponse:
            try:
                return action(request, get_object_or_404(Study, pk=pk), **kwargs) or redirect(url_name, pk)
            except InputError as error:
                messages.error(request, translate_message(error))
                return redirect(url_name, pk)

        return handle_request

    return decorate
