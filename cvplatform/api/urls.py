from django.urls import include, path, re_path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import DefaultRouter

from cvplatform.api import errors
from cvplatform.api.endpoints import cases, corpora, drafts, jobs, outputs, runs, studies, systems

router = DefaultRouter(use_regex_path=False)
router.include_format_suffixes = False
router.register("corpora", corpora.CorpusViewSet)
router.register("cases", cases.CaseViewSet, "case")
router.register("systems", systems.SystemViewSet, "system")
router.register("runs", runs.RunViewSet)
router.register("outputs", outputs.OutputViewSet)
router.register("studies", studies.StudyViewSet)
router.register("drafts", drafts.DraftViewSet, "draft")
router.register("jobs", jobs.JobViewSet)

app_name = "api"
urlpatterns = [
    path("api/docs/", TemplateView.as_view(template_name="api/docs.html"), name="docs"),
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(schema=None), name="schema"),
    path("api/v1/", include(router.urls)),
    # The router serves this path. The entry only gives templates a name to reverse.
    path("api/v1/studies/<int:pk>/ratings/", errors.respond_not_found, name="export_ratings"),
    re_path(r"^api/v\d", errors.respond_not_found),
]
