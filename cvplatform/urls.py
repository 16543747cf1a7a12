from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path, re_path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from cvplatform import views

admin.autodiscover()

handler400 = views.show_bad_request
urlpatterns = [
    path("", views.show_home, name="home"),
    path("health/", views.check_health, name="health"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("", include("cvplatform.accounts.urls")),
    # Redirect the admin's index, login and password pages to the site's own.
    path("admin/", RedirectView.as_view(pattern_name="admin:runs_run_changelist"), name="admin_index"),
    path("admin/login/", RedirectView.as_view(pattern_name="home"), name="admin_login"),
    path("admin/password_change/", RedirectView.as_view(pattern_name="accounts:account"), name="admin_password"),
    re_path(r"^admin/(?:auth|runs)/$", RedirectView.as_view(pattern_name="home"), name="admin_app"),
    path("admin/", admin.site.urls),
    path("reports/", include("cvplatform.reports.urls")),
    path("", include("cvplatform.api.urls")),
    path("drafting/", include("cvplatform.drafting.urls")),
    path("rate/", include("annotation.studies.urls.rating")),
    path("studies/", include("annotation.studies.urls.staff")),
    path("jobs/", include("annotation.jobs.urls")),
    path("corpora/", include("annotation.cases.urls")),
    path("corpora/", include("annotation.runs.urls")),
]
