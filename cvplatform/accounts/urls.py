from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from cvplatform.accounts import token_views, views

app_name = "accounts"
urlpatterns = [
    path("accounts/", views.show_account, name="account"),
    path("accounts/sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("accounts/sign-in/<str:token>/", views.sign_in_with_link, name="link"),
    path("accounts/sign-out/", login_not_required(LogoutView.as_view()), name="sign_out"),
    path("api/", token_views.manage_tokens, name="tokens"),
    path("api/tokens/<int:pk>/revoke/", token_views.revoke_token, name="revoke_token"),
]
