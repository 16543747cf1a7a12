from typing import Any

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from cvplatform.api.endpoints.base import BaseViewSet
from cvplatform.api.errors import ConflictError
from cvplatform.drafting import drafts
from modelzoo.evidence.checker import Finding, Verdict
from modelzoo.evidence.spans import TextSpan
from modelzoo.systems.grounded.system import RationaleReview

NOTICE = "This is a machine's draft. A judge must review it before any use."


class DraftRequestSerializer(serializers.Serializer[Any]):
    fact = serializers.CharField(
        max_length=drafts.MAX_FACT_LENGTH, help_text="Raw text. For a whole judgment, only the findings are used."
    )
    defendant = serializers.CharField(max_length=drafts.MAX_NAME_LENGTH, default="", allow_blank=True)
    charge = serializers.CharField(
        max_length=drafts.MAX_NAME_LENGTH, default="", allow_blank=True, help_text="By default the likeliest."
    )
    rationale = serializers.CharField(
        max_length=drafts.MAX_RATIONALE_LENGTH, default="", allow_blank=True, help_text="Any text, for the checker."
    )
    run = serializers.IntegerField(
        min_value=1, max_value=2**31, required=False, help_text="A finished run of grounded; by default the newest."
    )
    compare = serializers.BooleanField(
        default=False, help_text="Also run other systems. Repeat the request until `comparison` is no longer waiting."
    )


class SpanSerializer(serializers.Serializer[Any]):
    """Offsets count code points."""

    start = serializers.IntegerField()
    end = serializers.IntegerField()
    text = serializers.CharField()


class FindingSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="A kind of detail, or the unit of a figure.")
    value = serializers.CharField()
    span = SpanSerializer(help_text="In `rationale`.")
    verdict = serializers.ChoiceField([verdict.value for verdict in Verdict])
    evidence = SpanSerializer(many=True, help_text="In the anonymized `fact`.")
    instead = serializers.CharField(help_text="What the fact gives, where it contradicts.")


class ReviewSerializer(serializers.Serializer[Any]):
    system = serializers.CharField()
    rationale = serializers.CharField()
    findings = FindingSerializer(many=True)
    fits_charge = serializers.BooleanField(allow_null=True, help_text="Null for a charge that the model does not know.")
    reads_like = serializers.CharField(allow_null=True)


class PredictionSerializer(serializers.Serializer[Any]):
    charge = serializers.CharField()
    probability = serializers.FloatField()


class SimilarCaseSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    charge = serializers.CharField()
    rationale = serializers.CharField()
    similarity = serializers.FloatField()


class DraftSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField()
    fact = serializers.CharField(help_text="Anonymized.")
    defendant = serializers.CharField()
    charges = PredictionSerializer(many=True)
    charge = serializers.CharField()
    court_view = serializers.CharField()
    draft = ReviewSerializer()
    checked = ReviewSerializer(allow_null=True, help_text="The `rationale` of the request.")
    similar = SimilarCaseSerializer(many=True)
    others = ReviewSerializer(many=True)
    comparison = serializers.CharField(allow_null=True, help_text="The state of the job that writes `others`.")
    notice = serializers.CharField()


class DraftViewSet(BaseViewSet):
    serializer_class = DraftSerializer
    parser_classes = [JSONParser]

    @extend_schema(
        summary=_("Draft a court view, or check a rationale"), request=DraftRequestSerializer, responses=DraftSerializer
    )
    def create(self, request: Request) -> Response:
        body = self.validate_body(DraftRequestSerializer)
        compare, runs = body.pop("compare"), drafts.get_drafting_runs()
        if not (run := (runs.filter(pk=body.pop("run")) if "run" in body else runs).first()):
            raise ConflictError("There is no such finished run of grounded to draft with.")
        result = drafts.create_draft(run, **body)
        others = drafts.get_other_drafts(run, result.case) if compare else drafts.OtherDrafts(None, [])
        return Response(DraftSerializer(_serialize_draft(result, others)).data)


def _serialize_draft(result: drafts.DraftResult, others: drafts.OtherDrafts) -> dict[str, Any]:
    def serialize_review(system: str, review: RationaleReview) -> dict[str, Any]:
        findings = [_serialize_finding(finding, review.rationale, result.case.fact) for finding in review.findings]
        fits_charge = review.reads_like and review.reads_like == result.case.charge
        return vars(review) | {"system": system, "findings": findings, "fits_charge": fits_charge}

    similar = [vars(case) | {"key": case.id, "similarity": similarity} for case, similarity in result.draft.similar]
    return {
        "run": result.run.pk,
        "fact": result.case.fact,
        "defendant": result.defendant,
        "charges": result.charges,
        "charge": result.case.charge,
        "court_view": result.court_view,
        "draft": serialize_review(result.run.name, result.draft.review),
        "checked": result.checked and serialize_review("", result.checked),
        "similar": similar,
        "others": [serialize_review(run.name, review) for run, review in others.reviews],
        "comparison": others.job and others.job.state,
        "notice": NOTICE,
    }


def _serialize_finding(finding: Finding, rationale: str, fact: str) -> dict[str, Any]:
    evidence = [_serialize_span(span, fact) for span in finding.result.evidence]
    return (
        vars(finding) | vars(finding.result) | {"span": _serialize_span(finding.span, rationale), "evidence": evidence}
    )


def _serialize_span(span: TextSpan, text: str) -> dict[str, Any]:
    return span._asdict() | {"text": span.get_text(text)}
