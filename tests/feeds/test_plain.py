import io
import json
import zipfile
from datetime import date

import openpyxl
import pytest

from cutline.base.errors import InvalidInput, TooLarge
from cutline.feeds import reading
from cutline.feeds.workbooks import xlsx as workbook
from tests.support.feeds import faults, prices, read, warnings

CLEAN = "sku,title,price,image\na,Café crème,1299.50 EUR,https://x.test/a.jpg\nb,Men’s mug,9 EUR,b.jpg\n"
GERMAN = CLEAN.replace(",", ";").replace("1299.50 EUR", "1.299,50 €")
HEADER = ["sku", "title", "price", "image"]


def xlsx(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def essence(feed):
    return [(item.reference, item.title, item.price, item.currency, item.images) for item in feed.listings]


RESAVES = {
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title rows": "Spring list, final\n\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\nb", "\n\n,,,\n  \nb") + ",,,\n",
    "headings": CLEAN.replace("sku,title,price,image", "SKU ,Product Name,PRICE (€),Image URL 1"),
    "spaces": CLEAN.replace(",", ", ").replace("Café crème", '"Cafe\u0301\u00a0crème" '),
    "pasted twice": CLEAN + CLEAN,
    "workbook": xlsx([["Notes"]], [["Spring"], [], *(line.split(",") for line in CLEAN.splitlines())]),
    "json lines": "\n\n".join(
        json.dumps(dict(zip(HEADER, line.split(","), strict=True))) for line in CLEAN.splitlines()[1:]
    ),
}


@pytest.mark.parametrize("name", RESAVES)
def test_everyday_saves_read_like_the_clean_file(name):
    """Separators, encodings, extra rows and other spellings change nothing."""
    feed = read(RESAVES[name])
    assert prices(feed) == {"a": "1299.50 EUR", "b": "9.00 EUR"}
    assert essence(feed) == essence(read(CLEAN))
    assert not feed.problems


@pytest.mark.parametrize(
    ("title", "encoding"), [("Кружка", "cp1251"), ("青いマグカップ", "cp932"), ("Żółty", "cp1250")]
)
def test_another_code_page_must_be_named(title, encoding):
    """It is refused rather than shown garbled."""
    data = f"title,image\n{title},a.jpg\n".encode(encoding)
    with pytest.raises(InvalidInput, match="--encoding"):
        read(data)
    assert read(data, encoding=encoding).listings[0].title == title


def test_columns_can_be_mapped():
    """A mapping overrides what the headings suggest."""
    text = "Nr,Name,Label,price,Brutto,Front,Back\n7,x,Mug,1,2,f.jpg,b.jpg\n"
    columns = {"reference": ["nr"], "title": ["Label"], "price": ["Brutto"], "images": ["Back", "Front"]}
    assert essence(read(text, columns=columns, currency="eur")) == [
        ("7", "Mug", 2, "EUR", ("b.jpg", "f.jpg"))
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("c,Cap,19,90,c.jpg", "needs quotes"),
        ("c,Cap,19,90,", "needs quotes"),
        ('c,"Cap,5,c.jpg', "quote"),
        ('c,"Cap,5,https://x.test/c.jpg\nd,Pizza 12",7,d.jpg', "swallowed"),
        ("c,Cap,,c.jpg", "no price"),
        ("c,,5,c.jpg", "no title"),
        ("c,#N/A,5,c.jpg", "spreadsheet error"),
        ("c,CafÃ©,5,c.jpg", "garbled"),
        ("4.00638E+12,Cap,5,c.jpg", "rounded by a spreadsheet"),
        ("c,Cap,5,", "no image"),
        (",Total,5,", "no id"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_on(row, cause):
    """The row's number is the one that a spreadsheet shows."""
    feed = read(CLEAN.replace("\nb", f"\n{row}\nb"))
    assert list(prices(feed)) == ["a", "b"]
    assert [(problem.row, cause in problem.message) for problem in feed.problems] == [(3, True)]


def test_a_last_row_that_was_cut_off_is_not_trusted():
    """19 may be the start of 199."""
    assert faults(read("title,image,price,stock\nMug,a.jpg,19")) == [(2, None, "bad_row")]


def test_one_id_with_two_prices_gives_neither():
    """There is no telling which row is current."""
    feed = read(CLEAN + "b,Men’s mug,8 EUR,b.jpg\n")
    assert (list(prices(feed)), faults(feed)) == (["a"], [(4, "b", "duplicate")])


def test_a_parent_row_names_its_group():
    """The parent needs no price of its own."""
    feed = read(
        "sku,parent sku,title,price,image\ns,t,Small,5,\nt,,Tee,,t.jpg\nl,t,Large,6,\n", currency="EUR"
    )
    assert (prices(feed), feed.listings[0].title) == ({"t": "from 5.00 EUR"}, "Tee")


def test_prices_can_be_left_out():
    """Then a bad one costs nothing."""
    assert read("title,price,image\nMug,ask us,a.jpg\n", prices=False).listings[0].price is None


def test_the_currency_chooses_between_price_columns():
    """A sheet may price each product for several markets."""
    text = "title,Price (EUR),Price (USD),image\nMug,5,6,a.jpg\n"
    assert prices(read(text, currency="USD")) == {"Mug": "6.00 USD"}


def test_workbook_cells_keep_their_types():
    """Float noise is dropped; a date or an uncalculated formula is no price."""
    rows = [[1, "A", 0.1 + 0.2, "a.jpg"], [2, "B", date(2027, 5, 1), "b.jpg"], [3, "C", 9, "c.jpg", "=C4/2"]]
    feed = read(xlsx([[*HEADER, "sale price"], *rows]), currency="EUR")
    assert prices(feed) == {"1": "0.30 EUR"}
    assert faults(feed) == [(3, "2", "bad_price"), (4, "3", "bad_price")]


def test_a_formula_gives_its_saved_result():
    """As in any workbook that Excel has saved."""
    saved = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(xlsx([HEADER, [1, "A", "=2*3", "a.jpg"]]))) as source,
        zipfile.ZipFile(saved, "w") as target,
    ):
        for name in source.namelist():
            target.writestr(
                name, source.read(name).replace(b"<v />", b"<v>6</v>").replace(b"<v></v>", b"<v>6</v>")
            )
    assert prices(read(saved.getvalue(), currency="EUR")) == {"1": "6.00 EUR"}


def test_json_lines_may_nest_and_leave_keys_out():
    """A broken line withholds the group that it mentions."""
    feed = read(
        """
        {"id": 1, "name": "A", "price": {"amount": 1.250, "currency": "KWD"}, "images": [{"url": "a.jpg"}]}
        {"id": 2, "group": "g", "name": "B", "price": {"amount": 9}, "images": [{"url": "b.jpg"}]}
        {"id": 3, "group": "g", "name": "B", "price": {"amount": 2
        """
    )
    assert prices(feed) == {"1": "1.250 KWD"}
    assert faults(feed) == [(3, "g", "bad_row"), (3, None, "bad_row")]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "empty"),
        ("title,image\n", {}, "no products"),
        ("a,title,c\n1,2,3\n", {}, "no column for the images among 'a', 'title', 'c'"),
        ("title,Net price,image\nA,1,a.jpg\n", {}, "--column price="),
        ("title,price,Price,image\nA,1,2,a.jpg\n", {}, "'price' or 'Price'"),
        (CLEAN, {"columns": {"price": ["Cost"]}}, "headed 'Cost'"),
        (CLEAN, {"columns": {"prize": ["price"]}}, "'prize'"),
        (xlsx([HEADER], [HEADER]), {}, "--sheet"),
        (xlsx([HEADER]), {"sheet": "Other"}, "wanted the sheet"),
        (xlsx([HEADER])[:900], {}, "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1", {}, "damaged"),
        ('[{"title": "A"}]', {}, "one object a line"),
        ('{"a":' * 5000, {}, "nested"),
        (CLEAN + "x" * 1_000_001, {}, "row 4 is over"),
    ],
    ids=range(14),
)
def test_an_unusable_file_says_why(content, options, cause):
    """The message names the file and the remedy."""
    with pytest.raises(InvalidInput, match=rf"^shop\.csv: .*{cause}"):
        read(content, **options)


@pytest.mark.parametrize(
    ("module", "limit", "content"),
    [
        (reading, "MAX_FILE_BYTES", CLEAN),
        (reading, "MAX_ROWS", CLEAN),
        (workbook, "MAX_WORKBOOK_EXPANDED_BYTES", RESAVES["workbook"]),
    ],
    ids=range(3),
)
def test_limits_are_enforced(monkeypatch, module, limit, content):
    """Past a limit, nothing is read."""
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(TooLarge):
        read(content)


def test_markup_is_never_drawn():
    """Signs that are no markup stay."""
    titles = ["Salt &amp; Pepper", "Oak Table<br>Seats 6", "Salt &amp;amp; Oil", "R&D mug <3 <Large>"]
    feed = read("sku,title,image\n" + "".join(f"{n},{title},a.jpg\n" for n, title in enumerate(titles)))
    assert [item.title for item in feed.listings] == [
        "Salt & Pepper",
        "Oak Table Seats 6",
        "Salt & Oil",
        titles[3],
    ]
    assert warnings(feed) == {"1": ["markup_left_out"]}


@pytest.mark.parametrize("title", ["Crème brûlée", "Voilà", "Кружка с ручкой", "Mug 🎁", "青いカップ"])
def test_a_stray_byte_costs_only_its_row(title):
    """The good rows are not blamed for it."""
    good = "".join(f"{n},{title},a.jpg\n" for n in range(20))
    feed = read(f"sku,title,image\n{good}".encode() + b"x,Caf\xe9 mug,a.jpg\n")
    assert ([item.title for item in feed.listings], faults(feed)) == ([title] * 20, [(22, "x", "bad_value")])


def test_one_column_may_serve_two_fields():
    """Such as the title and the reference."""
    assert list(prices(read(CLEAN, columns={"reference": ["TITLE"]}))) == ["Café crème", "Men’s mug"]


def test_a_broken_json_line_is_not_taken_for_headings():
    """Though it holds the keys."""
    feed = read('{"name": "A", "image": "a.jpg"}\n{"name": "B", "image": "b.jpg",}\n')
    assert (list(prices(feed)), faults(feed)) == (["A"], [(2, None, "bad_row")])
