from django.urls import path

from annotation.runs import views

app_name = "runs"
urlpatterns = [
    path("<int:pk>/outputs/", views.upload_outputs, name="import_outputs"),
    path("<int:pk>/outputs/<slug:token>/", views.preview_outputs, name="preview"),
]
