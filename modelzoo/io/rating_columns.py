"""The columns of ratings files and scores files, with their aliases."""

from modelzoo.io.wide_tables import WideLayout

ITEM_ALIASES = [
    "item_id",
    "case",
    "case_id",
    "segment",
    "segment_id",
    "seg_id",
    "doc_id",
    "sent_id",
    "id",
    "案件",
    "案件编号",
]
SYSTEM_ALIASES = ["system_name", "system_id", "sys_name", "model", "系统", "模型"]
RATER_ALIASES = ["rater_id", "annotator", "annotator_id", "judge", "worker_id", "评分员", "评分人", "标注员"]
# Label Studio's full JSON. A task without annotations has only the empty list.
ANNOTATION_ALIASES = [*(f"annotations.0.completed_by{key}" for key in ("", ".id", ".email")), "annotations"]
# In a wide table, these headers may name a criterion.
LONG_TABLE_ALIASES = ["valid", "accepted", "passed", "有效", "通过", "是否通过", "是否合格"]
STATUS_COLUMNS = {
    "status": ["assignment_status", "状态"],
    "approved": [
        *("is_approved", "approval", "approval_status", "is_valid", "is_accepted"),
        *("review_status", "审核状态", "审核结果"),
        *("是否有效", "审核通过", "是否审核通过", "质检结果", "质检状态", *LONG_TABLE_ALIASES),
    ],
    "rejected": [
        "is_rejected",
        "excluded",
        "is_excluded",
        "is_invalid",
        "是否拒绝",
        "是否驳回",
        "是否作废",
        "是否无效",
    ],
}
CRITERION_ALIASES = ["criteria", "aspect", "dimension", "question", "评分项", "维度"]
VALUE_ALIASES = ["score", "rating", "评分", "分数", "得分"]

# In export order. An import requires only the first five.
RATING_COLUMNS: dict[str, list[str]] = {
    "item": ITEM_ALIASES,
    "system": SYSTEM_ALIASES,
    "rater": RATER_ALIASES,
    "criterion": CRITERION_ALIASES,
    "value": VALUE_ALIASES,
    "simulated": [],
    "interim": [],
    "same_as": [],
    "is_reference": [],
    "scale_type": [],
    "scale_low": [],
    "scale_high": [],
    "scale_inferred": [],
    "title_en": [],
    "title_zh": [],
    "background": [],
    "seconds": [],
    "wrong_spans": [],
    "missing": [],
    "comment": ["备注"],
    "charge": ["罪名"],
    "fact": ["事实"],
    "reference": [],
    "text": ["output", "输出"],
}
TEXT_COLUMNS = ["fact", "reference", "text"]
RATINGS_LAYOUT = WideLayout(
    RATING_COLUMNS | {"rater": RATER_ALIASES + ANNOTATION_ALIASES} | STATUS_COLUMNS,
    ["item", "system", "rater", "criterion", "value"],
    pivots={"criterion": ["item", "system", "rater"], "rater": ["item", "system", "criterion"]},
    optional_pivot="criterion",
    text_fields=[*TEXT_COLUMNS, "charge", "missing"],
    long_table_aliases=LONG_TABLE_ALIASES,
)

# A judge model writes its scores in the columns of a ratings file, so those columns are accepted too.
SCORE_COLUMNS = {
    "item": ITEM_ALIASES,
    "system": SYSTEM_ALIASES,
    "metric": ["metric_name", "指标"],
    "value": VALUE_ALIASES,
}
SCORES_LAYOUT = WideLayout(
    {**SCORE_COLUMNS, "rater": RATER_ALIASES, "criterion": CRITERION_ALIASES},
    ["system", "metric", "value"],
    ["system", "rater", "criterion", "value"],
    pivots={"metric": ["system"]},
)
