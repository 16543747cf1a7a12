"""Serializers and pagination for a study's ratings."""

from typing import Any

from rest_framework import serializers

from annotation.studies.importing.ratings_file import MAX_CRITERIA, MAX_SYSTEMS
from annotation.studies.models import ScaleType
from cvplatform.api.access import KEY_HELP_TEXT, WITHHELD
from cvplatform.api.pagination import IdCursorPagination

WITHHELD_IF_IMPORTED = "Empty for a restricted token if the study was imported."
OMITTED_IF_IMPORTED = "An imported study's is raw text, and is omitted for a restricted token."


class RatingsQuery(serializers.Serializer[Any]):
    item = serializers.CharField(required=False, help_text="Only this item.")
    system = serializers.CharField(required=False, help_text="Only this system.")
    rater = serializers.CharField(required=False, help_text="Only this rater.")
    criterion = serializers.CharField(required=False, help_text="Only this criterion.")
    names = serializers.BooleanField(default=False, help_text="Raters' names in place of their pseudonyms.")
    texts = serializers.BooleanField(default=True, help_text="With the fact, the reference and the rated text.")


class RatingSerializer(serializers.Serializer[Any]):
    item = serializers.CharField(help_text=KEY_HELP_TEXT)
    system = serializers.CharField()
    rater = serializers.CharField()
    criterion = serializers.CharField()
    value = serializers.FloatField()
    simulated = serializers.BooleanField(help_text="Given by a program and not by a person.")
    interim = serializers.BooleanField(help_text="The study has not closed.")
    same_as = serializers.CharField(help_text="An earlier system that wrote the same text; it was rated once for both.")
    is_reference = serializers.BooleanField(help_text="The system stands for the courts' own rationales.")
    scale_type = serializers.ChoiceField(ScaleType.choices)
    scale_low = serializers.FloatField()
    scale_high = serializers.FloatField()
    scale_inferred = serializers.BooleanField(help_text="An import inferred the scale from the values.")
    title_en = serializers.CharField(help_text="The criterion's title in English.")
    title_zh = serializers.CharField(help_text="The criterion's title in Chinese.")
    background = serializers.CharField(help_text=f"The rater's background. {WITHHELD_IF_IMPORTED}")
    seconds = serializers.FloatField(help_text="The rater's active time on the whole case.")
    wrong_spans = serializers.CharField(help_text="Offsets into `text`, as in `3-7 contradicts; 12-15 invented`.")
    missing = serializers.CharField(help_text=f"What the text omits, according to the rater. {WITHHELD}")
    comment = serializers.CharField(help_text=WITHHELD)
    charge = serializers.CharField(help_text=WITHHELD_IF_IMPORTED)
    fact = serializers.CharField(required=False, help_text=f"Anonymized. {OMITTED_IF_IMPORTED}")
    reference = serializers.CharField(required=False, help_text=f"Masked. {OMITTED_IF_IMPORTED}")
    text = serializers.CharField(required=False, help_text=f"As the rater saw it. {OMITTED_IF_IMPORTED}")


class RatingPagination(IdCursorPagination):
    """Orders by assignment, which is indexed within a study. Ordering by rating id would need a sort for each page."""

    ordering = ("position", "candidate_id", "criterion_id", "system_id")
    offset_cutoff = MAX_SYSTEMS * MAX_CRITERIA  # the maximum number of ratings in one assignment
