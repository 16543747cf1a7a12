import gzip
import io
import tarfile
import zipfile

import pytest

from modelzoo.errors import InputError
from modelzoo.io import UnreadableItem, limits
from modelzoo.io.files import InputReader


def make_zip(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def read_lines(path):
    return list(InputReader([path], lambda file: ((file.name.removeprefix(str(path)), line) for line in file.stream)))


def test_directories_and_archives_are_read_in_order_without_system_files(tmp_path):
    (tmp_path / "sub").mkdir()
    inner = make_zip({"c.txt.gz": gzip.compress(b"3")})
    (tmp_path / "sub/a.ZIP").write_bytes(make_zip({"z.zip": inner, "b.txt": "2", "__MACOSX/._b.txt": "x"}))
    for name in ("a.txt", ".DS_Store", "~$a.docx", "Thumbs.db"):
        (tmp_path / name).write_text("1")
    with tarfile.open(tmp_path / "t.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "a.txt", "./d.txt")
    assert read_lines(tmp_path) == [
        ("/a.txt", b"1"),
        ("/sub/a.ZIP/b.txt", b"2"),
        ("/sub/a.ZIP/z.zip/c.txt.gz", b"3"),
        ("/t.tar.gz/./d.txt", b"1"),
    ]


def test_symlinks_are_followed_and_invalid_ones_are_reported(tmp_path):
    (directory := tmp_path / "in").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/a.txt").write_text("1")
    for name, target in {"a": "elsewhere", "broken": "nowhere", "circle": "in"}.items():
        (directory / name).symlink_to(tmp_path / target)
    first, *unreadable = read_lines(directory)
    assert first == ("/a/a.txt", b"1")
    assert [item.where for item in unreadable] == [str(directory / "broken"), str(directory / "circle")]


def test_gbk_member_names_are_decoded(tmp_path):
    (path := tmp_path / "a.zip").write_bytes(make_zip({"XXXX.txt": "1"}).replace(b"XXXX", "判决".encode("gbk")))
    assert read_lines(path) == [("/判决.txt", b"1")]


def test_damaged_file_is_skipped_in_a_directory_but_rejected_when_named(tmp_path):
    (tmp_path / "a.zip").write_text("no zip")
    (tmp_path / "b.txt").write_text("1")
    damaged = UnreadableItem(str(tmp_path / "a.zip"), "damaged or cut short (File is not a zip file)")
    assert read_lines(tmp_path) == [damaged, ("/b.txt", b"1")]
    with pytest.raises(InputError, match="damaged"):
        read_lines(tmp_path / "a.zip")
    with pytest.raises(InputError, match="no such file"):
        read_lines(tmp_path / "c.zip")


def test_truncated_file_aborts_reading_even_in_a_directory(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress((b"x" * 999 + b"\n") * 3000)[:-20])
    with pytest.raises(InputError, match="cut short"):
        read_lines(tmp_path)


@pytest.mark.parametrize(("name", "pack"), [("a.gz", gzip.compress), ("a.zip", lambda data: make_zip({"a": data}))])
def test_expansion_is_limited(tmp_path, monkeypatch, name, pack):
    monkeypatch.setattr(limits, "MAX_UNCHECKED_EXPANSION_BYTES", limits.MB)
    (tmp_path / name).write_bytes(pack(b"x" * 5 * limits.MB))
    with pytest.raises(InputError, match="more than 200 times its size"):
        read_lines(tmp_path)


def test_nesting_is_limited(tmp_path):
    data = make_zip({"a.txt": "1"})
    for _ in range(limits.MAX_NESTING_DEPTH - 1):
        data = make_zip({"a.zip": data})
    (path := tmp_path / "a.zip").write_bytes(data)
    assert len(read_lines(path)) == 1
    path.write_bytes(make_zip({"a.zip": data}))
    with pytest.raises(InputError, match="nested more than 4 deep"):
        read_lines(path)


def test_size_is_limited_before_anything_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", limits.MB)
    (tmp_path / "a.csv").write_bytes(bytes(limits.MB + 1))
    with pytest.raises(InputError, match="larger than 1 MB"):
        InputReader([tmp_path], list)
