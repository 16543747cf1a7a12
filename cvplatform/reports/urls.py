from django.urls import URLPattern, path

from cvplatform.reports import score_views, views


def _build_patterns(prefix: str, subject: str) -> list[URLPattern]:
    kwargs = {"subject": subject}
    return [
        path(f"{prefix}/<int:pk>/", views.show_section, kwargs, name=subject),
        path(f"outside/{subject}/<int:pk>/", score_views.manage_scores, kwargs, name=f"{subject}_scores"),
        path(
            f"outside/{subject}/<int:pk>/<slug:token>/",
            score_views.preview_import,
            kwargs,
            name=f"{subject}_scores_preview",
        ),
        path(f"{prefix}/<int:pk>/cases/", views.list_cases, kwargs, name=f"{subject}_cases"),
        path(f"{prefix}/<int:pk>/download/<slug:format>/", views.download_report, kwargs, name=f"{subject}_download"),
        path(f"{prefix}/<int:pk>/<slug:section>/", views.show_section, kwargs, name=f"{subject}_section"),
    ]


app_name = "reports"
urlpatterns = [
    path("", views.list_reports, name="index"),
    *_build_patterns("corpora", "corpus"),
    *_build_patterns("studies", "study"),
    path("attention/<int:run>/<int:case>/", views.show_attention_map, name="attention"),
]
