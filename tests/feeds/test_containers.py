"""Archives and workbooks. LibreOffice saved the XLS and ODS files from one sheet."""

import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from cutline.base.errors import InvalidInput, TooLarge
from cutline.feeds import archives
from tests.support.feeds import faults, prices, read

FILES = Path(__file__).parent / "files"
CSV = b"sku,title,price,image\na,Mug,5 EUR,a.jpg\n"
U = "https://x.test/"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def ods(rows):
    return zipped({"content.xml": f'<d><table:table table:name="A">{rows}</table:table></d>'})


def linked_workbook():
    book = openpyxl.Workbook()
    for row in (
        ["sku", "title", "price", "image", "sale price", "sale ends"],
        ["a", "Mug", 49.9, "View"],
        ["b", "Cup", 5, f'=HYPERLINK("{U}b.jpg","View")'],
        ["c", "Jug", 5, f"{U}c.jpg"],
        ["d", "Pot", 5, f'=HYPERLINK("{U}"&A5&".jpg","View")'],
    ):
        book.active.append(row)
    book.active["D2"].hyperlink = f"{U}a.jpg"
    book.active["D4"].hyperlink = f"{U}stale.jpg"
    book.active["B2"].hyperlink = f"{U}page"
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(CSV),
        zipped({"export/p.csv": CSV, "__MACOSX/._p.csv": "x", "README.txt": "x"}),
        zipped({"feed": CSV}),
    ],
    ids=range(3),
)
def test_a_packed_feed_reads_like_the_file(data):
    """Whatever else was packed beside it."""
    assert read(data).entries == read(CSV).entries


def test_one_of_several_packed_feeds_is_chosen():
    """The others are not passed over in silence."""
    data = zipped({"a.csv": CSV, "b.xlsx": linked_workbook()})
    with pytest.raises(InvalidInput, match=r"'a\.csv', 'b\.xlsx'; choose one with --sheet"):
        read(data)
    feed = read(data, sheet="b.xlsx")
    assert (len(feed.listings), [warning.code for warning in feed.warnings]) == (4, ["files_left_out"])


def test_links_behind_cells():
    """They give the picture, unless the cell shows an address itself. A title stays its text."""
    feed = read(linked_workbook())
    assert [listing.images for listing in feed.listings] == [(f"{U}{name}.jpg",) for name in "abcd"]
    assert feed.listings[0].title == "Mug"
    assert read(CSV.replace(b"a.jpg", b'"=IMAGE(""https://x.test/a.jpg"")"')).listings[0].images == (
        f"{U}a.jpg",
    )


@pytest.mark.parametrize("name", ["products.xls", "products.ods"])
def test_older_and_open_workbooks(name):
    """Links, currencies, dates, percentages, errors, comments and hidden sheets mean what they do in XLSX."""
    feed = read((FILES / name).read_bytes(), currency="EUR", columns={"discount_percent": ["off"]})
    assert prices(feed) == {"a": "49.90 GBP", "1002": "8.00 EUR was 10.00", "c": "6.00 EUR"}
    assert [listing.images for listing in feed.listings] == [(f"{U}{name}.jpg",) for name in "abc"]
    assert (feed.listings[0].title, faults(feed)) == ("Café mug", [(8, "d", "bad_price")])


CELL = "<table:table-cell {}><text:p>x</text:p></table:table-cell>"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(CSV)[:-9], "cut off"),
        (gzip.compress(gzip.compress(CSV)), "inside an archive"),
        (zipped({"a.zip": zipped({"a.csv": CSV})}), "inside an archive"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), "unusual method"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "another kind of document"),
        (zipped({"content.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "entity"),
        (ods("<a>" * 200), "nested"),
        (
            ods(
                f"<table:table-row>{CELL}</table:table-row>".format(
                    'table:number-columns-repeated="999999999"'
                )
            ),
            "columns",
        ),
        (
            ods(
                f'<table:table-row table:number-rows-repeated="999999999">{CELL.format("")}</table:table-row>'
            ),
            "rows",
        ),
        ((FILES / "products.xls").read_bytes()[:3000], "damaged"),
    ],
    ids=range(10),
)
def test_a_bad_container_says_why(data, cause):
    """Before anything large is made of it."""
    with pytest.raises(InvalidInput, match=cause):
        read(data)


@pytest.mark.parametrize(
    "data", [gzip.compress(CSV * 100), zipped({"a.csv": CSV * 100})], ids=["gzip", "zip"]
)
def test_the_size_limit_holds_for_what_is_unpacked(monkeypatch, data):
    """However small the archive is."""
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 1000)
    with pytest.raises(TooLarge, match="unpacks to over"):
        read(data)
