import pytest
from django.core.files.storage import storages

from cvplatform.environment import parse_storage_config


def test_s3_url_configures_a_bucket_without_overwriting():
    storage = storages.create_storage(parse_storage_config("s3://lab/courtview/site"))
    assert (storage.bucket_name, storage.location, storage.file_overwrite) == ("lab", "courtview/site", False)


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("COURTVIEW_URL", "courtview.test", "COURTVIEW_URL"),
        ("DATABASE_URL", "sqlite:////no/such/db", "database"),
        ("DATABASE_URL", "db/courtview", "DATABASE_URL"),
        ("DATABASE_URL", "postgres://me:se/cret@db/courtview", "percent-encoded"),
        ("COURTVIEW_TIME_ZONE", "Shanghai", "Asia/Shanghai"),
        ("COURTVIEW_STALE_SECONDS", "5m", "no unit"),
        ("COURTVIEW_API_REQUESTS_A_MINUTE", "0", "above 0"),
    ],
)
def test_invalid_setting_prints_a_one_line_error(fresh_courtview, variable, value, expected):
    fresh_courtview.environment[variable] = value
    result = fresh_courtview.run("sign_in_link", check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert expected in result.stderr
