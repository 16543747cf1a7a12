import io
import zipfile

import docx
import pypdfium2
import pytest
from docx.oxml import parse_xml

from modelzoo.errors import InputError
from modelzoo.io.cases import process_documents
from modelzoo.io.documents import read_documents
from tests.corpora import TWO_DEFENDANTS, as_input

JUDGMENT = TWO_DEFENDANTS.replace("𠮷", "吉")  # the PDF font has only the Basic Multilingual Plane
PDF_FONT = (
    "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
    "/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
)


def make_pdf(pages):
    """Return a PDF with the given lines on each page. PDFium rebuilds the missing cross-reference table."""
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for lines in pages:
        stream = "BT /F 14 Tf 24 TL 60 800 Td " + "".join(f"<{line.encode('utf-16-be').hex()}> ' " for line in lines)
        resources = f"/Resources<</Font<</F {PDF_FONT}>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{resources}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream) + 2}>>\nstream\n{stream}ET\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def test_pdf_is_read_without_line_wraps_page_numbers_and_footers(tmp_path):
    lines = [line[start : start + 28] for line in JUDGMENT.split("\n") for start in range(0, len(line), 28)]
    pages = [[*lines[start : start + 5], "内部资料", str(start // 5 + 1)] for start in range(0, len(lines), 5)]
    (tmp_path / "a.pdf").write_bytes(make_pdf(pages))
    actual, expected = process_documents(read_documents([tmp_path / "a.pdf", as_input([{"text": JUDGMENT}])]))
    assert len(actual.cases) == 2
    assert [case[:10] for case in actual.cases] == [case[:10] for case in expected.cases]


def test_scanned_page_is_reported(tmp_path):
    document = pypdfium2.PdfDocument(make_pdf([["刑事判决书"]]))
    page, image = document.new_page(595, 842), pypdfium2.PdfImage.new(document)
    image.set_bitmap(pypdfium2.PdfBitmap.new_native(8, 8, pypdfium2.raw.FPDFBitmap_Gray))
    image.set_matrix(pypdfium2.PdfMatrix().scale(595, 842))
    page.insert_obj(image)
    page.gen_content()
    document.save(tmp_path / "a.pdf")
    with pytest.raises(InputError, match="page 2 is a scan without a text layer; run OCR"):
        list(read_documents([tmp_path / "a.pdf"]))


@pytest.mark.parametrize(("content", "message"), [(b"%PDF", "not a PDF"), (make_pdf([[]]), "no Chinese text layer")])
def test_pdf_without_text_is_reported(tmp_path, content, message):
    (tmp_path / "a.pdf").write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_documents([tmp_path / "a.pdf"]))


def test_docx_text_box_is_read_once(tmp_path):
    box = "<w:txbxContent><w:p><w:r><w:t>乙</w:t></w:r></w:p><w:p><w:r><w:t>丙</w:t></w:r></w:p></w:txbxContent>"
    run = parse_xml(
        '<w:r xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
        ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">'
        f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"
    )
    document = docx.Document()
    document.add_paragraph("甲")._p.append(run)
    document.save(tmp_path / "a.docx")
    assert [document.text for document in read_documents([tmp_path / "a.docx"])] == ["甲\n乙\n丙"]


@pytest.mark.parametrize("name", ["a.zip", "a.docx", "a.xlsx"])
def test_zip_with_gbk_names_flagged_as_utf8_is_reported(tmp_path, name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("判决.txt", JUDGMENT)
    (tmp_path / name).write_bytes(data.getvalue().replace("判决.txt".encode(), "判决书.txt".encode("gbk")))
    with pytest.raises(InputError, match="marked as UTF-8 but are not; unpack it"):
        list(read_documents([tmp_path / name]))
