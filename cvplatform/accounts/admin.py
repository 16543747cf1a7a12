"""Superusers add the other researchers here. Raters are invited from their studies instead."""

from django.contrib import admin, messages
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from cvplatform.accounts.links import get_sign_in_path

admin.site.unregister([User, Group])


class ResearcherForm(ModelForm[User]):
    class Meta:
        model = User
        fields = ["username", "is_active", "is_superuser"]
        labels = {"is_active": _("May sign in"), "is_superuser": _("Manages researchers")}
        help_texts = {
            "username": _("Letters, digits and @ . + - _"),
            "is_active": _("Untick this when someone leaves. What they made or rated is kept."),
            "is_superuser": "",
        }


@admin.register(User)
class ResearcherAdmin(admin.ModelAdmin[User]):
    form = ResearcherForm
    ordering = ["username"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).filter(is_staff=True)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False  # deactivate the user instead, which keeps their studies and ratings

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["is_active", "is_superuser"] if obj == request.user else []  # prevents self-lockout

    def save_model(self, request: HttpRequest, obj: User, form: ModelForm[User], change: bool) -> None:
        if not change:
            obj.is_staff = True
            obj.set_unusable_password()
        obj.save()
        if obj.is_active and obj != request.user:
            link = request.build_absolute_uri(get_sign_in_path(obj))
            messages.info(request, _("This link signs %(name)s in, for a day: %(link)s") % {"name": obj, "link": link})
