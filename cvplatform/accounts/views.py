from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from cvplatform.accounts.links import authenticate_staff

LINK_SIGN_IN_KEY = "came_by_link"


@login_not_required
def sign_in_with_link(request: HttpRequest, token: str) -> HttpResponse:
    if not (user := authenticate_staff(token)):
        messages.error(request, _("That link has expired or is incomplete."))
        return redirect("accounts:sign_in")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    request.session[LINK_SIGN_IN_KEY] = True
    return redirect("home")


def show_account(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    requires_old_password = request.user.has_usable_password() and not request.session.get(LINK_SIGN_IN_KEY)
    form_class = PasswordChangeForm if requires_old_password else SetPasswordForm
    form = form_class(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(LINK_SIGN_IN_KEY, None)
        messages.success(request, _("Your password is set."))
        return redirect("home")
    return render(request, "accounts/account.html", {"form": form})
