from django.urls import path

from cvplatform.drafting import views

app_name = "drafting"
urlpatterns = [
    path("", views.show_drafting_page, name="page"),
    path("others/", views.poll_other_drafts, name="others"),
]
