from django.urls import path

from annotation.studies.views import design, imports, lifecycle, rater_management, review, studies

app_name = "studies"
urlpatterns = [
    path("", studies.list_studies, name="list"),
    path("new/", design.create_design, name="design"),
    path("import/", imports.import_ratings, name="import"),
    path("import/<slug:token>/", imports.preview_import, name="import_preview"),
    path("<int:pk>/open/", lifecycle.open_study, name="open"),
    path("<int:pk>/cases/add/", lifecycle.add_cases, name="add_cases"),
    path("<int:pk>/", studies.show_study, name="study"),
    path("<int:pk>/design/", design.edit_design, name="edit"),
    path("<int:pk>/preview/", design.preview_study, name="preview"),
    path("<int:pk>/state/<slug:change>/", lifecycle.change_state, name="change_state"),
    path("<int:pk>/delete/", lifecycle.delete_study, name="delete"),
    path("<int:pk>/rate/", rater_management.rate_as_staff, name="rate_myself"),
    path("<int:pk>/raters/", rater_management.manage_raters, name="raters"),
    path("<int:pk>/raters.csv", rater_management.download_timesheet, name="timesheet"),
    path("<int:pk>/raters/<int:rater>/exclude/", rater_management.exclude_rater, name="exclude"),
    path("<int:pk>/raters/<int:rater>/<slug:change>/", rater_management.change_rater, name="change_rater"),
    path("<int:pk>/disputes/", review.list_disputes, name="disputes"),
    path("<int:pk>/cases/", review.list_cases, name="cases"),
    path("<int:pk>/cases/<int:item>/", review.show_case, name="case"),
    path("<int:pk>/cases/<int:item>/set-aside/", review.set_item_aside, name="set_aside"),
]
