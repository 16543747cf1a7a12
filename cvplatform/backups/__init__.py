"""A backup is a database-independent zip archive of `manifest.json`, `tables/APP.MODEL.jsonl` and `files/`."""

from typing import Any

FORMAT = "courtview-backup/1"
MANIFEST = "manifest.json"
FILES_PREFIX = "files/"
ROW_BATCH_SIZE = 2000


def get_table_path(label: str) -> str:
    return f"tables/{label}.jsonl"


def summarize_manifest(manifest: dict[str, Any]) -> str:
    row_count = sum(table["rows"] for table in manifest["tables"].values())
    return f"{row_count:,} rows and {manifest['files']:,} files"
