from django.urls import path

from annotation.cases.views import cases, corpora, imports, uploads

app_name = "cases"
urlpatterns = [
    path("", corpora.list_corpora, name="corpora"),
    path("upload/", uploads.upload_cases, name="upload"),
    path("upload/<slug:token>/", uploads.preview_cases, name="preview"),
    path("<int:pk>/delete/", uploads.delete_corpus, name="delete"),
    path("<int:pk>/", corpora.show_corpus, name="corpus"),
    path("<int:pk>/cases/", corpora.list_cases, name="cases"),
    path("<int:pk>/export/", corpora.export_cases, name="export"),
    path("<int:pk>/imports/", imports.list_imports, name="imports"),
    path("imports/<int:pk>/", imports.show_import, name="import"),
    path("imports/<int:pk>/skipped/", imports.download_notes, name="notes"),
    path("cases/<int:pk>/", cases.show_case, name="case"),
    path("cases/<int:pk>/raw/", cases.edit_case, name="raw"),
    path("cases/<int:pk>/exclude/", cases.exclude_case, name="exclude"),
]
