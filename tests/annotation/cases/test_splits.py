from collections import Counter

import pytest

from annotation.cases import importing
from annotation.cases.importing.splits import MAX_RANDOM_GROUP_SIZE
from annotation.cases.models import Case, Corpus
from tests.corpora import TWO_DEFENDANTS, import_rows, make_ready_case

pytestmark = pytest.mark.django_db


def get_splits(corpus="invented"):
    return dict(Case.objects.filter(corpus__name=corpus).values_list("key", "split"))


def make_near_duplicate(number, copy=1):
    """Return case `number` with another name, another amount and one more sentence."""
    row = {
        key: text.replace("欧明远", "蒲建峰").replace("3000", f"{copy}50")
        for key, text in make_ready_case(number).items()
    }
    return row | {"id": f"c{number}-{copy}", "fact": row["fact"] + "案发后赃物已发还。"}


def make_overlapping_cases(number, count):
    """Return cases whose facts overlap mostly with the next one's, while the first and last barely overlap."""
    text = "".join(make_ready_case(100 * number + part)["fact"][30:140] for part in range(6))
    return [
        make_ready_case(number, id=f"c{number}-{index}", fact=text[30 * index : 30 * index + 300])
        for index in range(count)
    ]


def test_split_ratio_is_8_1_1_and_depends_on_the_seed():
    rows = [make_ready_case(number) for number in range(400)]
    import_rows(rows)
    assert Counter(get_splits().values()) == pytest.approx({"train": 320, "dev": 40, "test": 40}, abs=20)
    Corpus.objects.create(name="other", seed=2)
    import_rows(rows, "other")
    assert get_splits("other") != get_splits()


def test_later_import_moves_no_case_and_near_duplicates_join_the_earlier_split():
    import_rows(map(make_ready_case, range(40)))
    before = get_splits()
    import_rows([*map(make_near_duplicate, range(40)), *map(make_ready_case, range(40, 60))])
    after = get_splits()
    assert set(before.values()) == {"train", "dev", "test"}
    assert {key: after[key] for key in before} == {key: after[f"{key}-1"] for key in before} == before


def test_transitive_near_duplicates_share_a_split_in_any_order(monkeypatch):
    monkeypatch.setattr(importing, "MAX_CHUNK_DOCUMENTS", 50)
    rows = [row for number in range(25) for row in make_overlapping_cases(number, 10)]
    import_rows(rows)
    import_rows(sorted(rows, key=lambda row: row["id"][-1] not in "09"), "ends first")
    assert get_splits() == get_splits("ends first")
    assert len({(key.split("-")[0], split) for key, split in get_splits().items()}) == 25
    assert len(set(get_splits().values())) > 1


def test_the_cases_of_a_judgment_share_a_split():
    texts = (TWO_DEFENDANTS.replace("电动车一辆", make_ready_case(number)["fact"][30:140]) for number in range(30))
    import_rows({"id": str(number), "text": text} for number, text in enumerate(texts))
    splits = get_splits()
    assert [splits[str(number)] for number in range(30)] == [splits[f"{number}#2"] for number in range(30)]
    assert len(set(splits.values())) > 1


def test_a_large_group_goes_to_train():
    import_rows(make_near_duplicate(number, copy) for number in range(15) for copy in range(MAX_RANDOM_GROUP_SIZE + 1))
    assert set(get_splits().values()) == {"train"}


def test_explicit_split_is_kept_and_cross_split_duplicates_are_reported():
    import_rows([make_ready_case(1), make_ready_case(2)], split="train")
    batch = import_rows(
        [
            make_ready_case(1, id="copy", split="test"),
            make_near_duplicate(2) | {"split": "dev"},
            make_ready_case(3, split="dev"),
        ]
    )
    assert get_splits() == {"c1": "train", "c2": "train", "copy": "test", "c2-1": "dev", "c3": "dev"}
    assert list(batch.notes.order_by("pk").values_list("reason", "key", "detail")) == [
        ("straddles", "copy", "≈ c1 (train)"),
        ("straddles", "c2-1", "≈ c2 (train)"),
    ]


def test_automatic_split_follows_a_later_near_duplicate_with_an_explicit_split():
    import_rows([*map(make_near_duplicate, range(5)), *(make_ready_case(number, split="dev") for number in range(5))])
    assert set(get_splits().values()) == {"dev"}


def test_near_duplicate_of_cases_in_two_splits_is_skipped():
    import_rows([make_ready_case(1, split="train"), make_near_duplicate(1) | {"split": "test"}])
    assert import_rows([make_near_duplicate(1, copy=2)]).reasons == {"between_splits": 1}
    assert len(get_splits()) == 2
