import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from sesame.utils import get_token

from cvplatform.accounts.links import get_or_create_passwordless_admin, get_sign_in_path

pytestmark = pytest.mark.django_db
PASSWORD = "a long and odd password"


def is_signed_in(client):
    return client.get(reverse("jobs:list")).status_code == 200


def set_password(client, **fields):
    return client.post(reverse("accounts:account"), {"new_password1": PASSWORD, "new_password2": PASSWORD, **fields})


def test_the_first_admin_has_no_password_and_signs_in_by_link(client):
    admin = get_or_create_passwordless_admin()
    assert not admin.has_usable_password()
    assert not is_signed_in(client)
    client.get(get_sign_in_path(admin))
    assert is_signed_in(client)


def test_setting_a_password_invalidates_the_link(client):
    link = get_sign_in_path(get_or_create_passwordless_admin())
    client.get(link)
    set_password(client)
    assert is_signed_in(client)
    assert get_or_create_passwordless_admin() is None

    other_client = Client()
    assert "expired" in other_client.get(link, follow=True).text
    other_client.post(reverse("accounts:sign_in"), {"username": "admin", "password": PASSWORD})
    assert is_signed_in(other_client)


def test_link_allows_a_password_reset_but_a_session_requires_the_old_password(client, staff_client, researcher):
    researcher.set_password("the forgotten one")
    researcher.save()
    staff_client.post(reverse("accounts:sign_in"), {"username": "researcher", "password": "the forgotten one"})
    assert "old_password" in set_password(staff_client).context["form"].errors

    client.get(get_sign_in_path(researcher))
    set_password(client)
    researcher.refresh_from_db()
    assert researcher.check_password(PASSWORD)


def test_a_link_expires(client, researcher, settings):
    link = get_sign_in_path(researcher)
    settings.SESAME_MAX_AGE = timedelta(seconds=-1)
    client.get(link)
    assert not is_signed_in(client)


def test_links_require_a_staff_user_and_the_staff_scope(client, researcher):
    rater = User.objects.create_user("rater")
    for link in (get_sign_in_path(rater), reverse("accounts:link", args=[get_token(researcher, "other")])):
        client.get(link)
        assert "_auth_user_id" not in client.session


@pytest.mark.parametrize("token", ["x", "判决", "A" * 5000, "AAAA:"])
def test_malformed_link_redirects_to_the_sign_in_page(client, token):
    assert client.get(reverse("accounts:link", args=[token])).url == reverse("accounts:sign_in")


def test_short_password_error_is_translated(staff_client):
    form = {"new_password1": "判决书", "new_password2": "判决书"}
    page = staff_client.post(reverse("accounts:account"), form, headers={"accept-language": "zh-CN"})
    assert "密码太短，至少需要 10 个字符。" in page.text


def test_guessing_passwords_is_throttled(client):
    User.objects.create_user("researcher", password=PASSWORD, is_staff=True)
    for guess in range(10):
        client.post(reverse("accounts:sign_in"), {"username": "researcher", "password": guess})
    response = client.post(reverse("accounts:sign_in"), {"username": "researcher", "password": PASSWORD})
    assert response.status_code == 429
    assert not is_signed_in(client)


def test_the_admin_adds_a_researcher_and_gets_their_link(client):
    client.get(get_sign_in_path(get_or_create_passwordless_admin()))
    page = client.post(reverse("admin:auth_user_add"), {"username": "second", "is_active": "on"}, follow=True)
    colleague = Client()
    colleague.get(re.search(r"/accounts/sign-in/[\w-]+/", page.text)[0])
    assert is_signed_in(colleague)
    assert colleague.get(reverse("admin:runs_run_changelist")).status_code == 200
    assert colleague.get(reverse("admin:auth_user_changelist")).status_code == 403
