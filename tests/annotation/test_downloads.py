from annotation.downloads import make_attachment_headers


def test_a_name_cannot_inject_a_header_or_a_path():
    header = make_attachment_headers('../a"; b\r\nSet-Cookie: c', "csv")["Content-Disposition"]
    assert header == 'attachment; filename="a-b-set-cookie-c.csv"'
