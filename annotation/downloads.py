from django.utils.http import content_disposition_header
from django.utils.text import slugify


def make_attachment_headers(name: str, extension: str) -> dict[str, str]:
    """Return the headers that make a response a file download. `name` may be untrusted user input."""
    filename = f"{slugify(name, allow_unicode=True)}.{extension}"
    return {"Content-Disposition": content_disposition_header(True, filename) or ""}
