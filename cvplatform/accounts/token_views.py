"""Views that list, create and revoke a researcher's API tokens."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.studies.models import Study
from cvplatform.api.models import Token


class TokenForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("What it is for, such as “my notebook”."))
    restricted = forms.BooleanField(
        required=False,
        label=_("Restricted"),
        help_text=_("It can change nothing, and reads neither raw texts nor raters' names. Choose this to share it."),
    )


@never_cache
def manage_tokens(request: HttpRequest) -> HttpResponse:
    """List tokens and create one on POST. Do not redirect: that would require storing the secret in the session."""
    assert request.user.is_authenticated
    form, secret = TokenForm(request.POST if request.method == "POST" else None), ""
    if form.is_valid():
        form, secret = TokenForm(), Token.issue(request.user, **form.cleaned_data)[1]
    context = {
        "form": form,
        "secret": secret,
        "tokens": get_visible_tokens(request).filter(revoked=None).select_related("user").order_by("-pk"),
        "site": request.build_absolute_uri("/").removesuffix("/"),
        "study": Study.objects.order_by("pk").last(),
    }
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(get_visible_tokens(request), pk=pk)
    token.revoked = token.revoked or timezone.now()
    token.save(update_fields=["revoked"])
    messages.success(request, _("The token “%(name)s” no longer works.") % {"name": token.name})
    return redirect("accounts:tokens")


def get_visible_tokens(request: HttpRequest) -> QuerySet[Token]:
    """Return the user's own tokens, or all tokens for a superuser."""
    return Token.objects.all() if request.user.is_superuser else Token.objects.filter(user=request.user.pk)
