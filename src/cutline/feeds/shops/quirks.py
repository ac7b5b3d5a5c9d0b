"""What a shop does that no table can say. Each function puts its rows into the common form."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from cutline.feeds.cells import count, keyword
from cutline.feeds.products import Catalogue
from cutline.feeds.table import Row


def _bigcommerce(rows: Iterator[Row], _: Catalogue) -> Iterator[Row]:
    for row in rows:
        # Its default template describes every picture in one cell.
        if addresses := re.findall(r"Product Image URL: ?([^\s|]+)", row["images"]):
            row.values["images"] = " ".join(addresses)
        yield row


def _prestashop(rows: Iterator[Row], catalogue: Catalogue) -> Iterator[Row]:
    held = []
    for row in rows:
        held.append(row if row.fault else replace(row, cells=()))
        catalogue.check_room(len(held))
    # From 1.7 to 8.2, the export fills Status with whether the product is sold out.
    pairs = {
        (keyword(row["status"]), count(row["quantity"])) for row in held if row["title"] and not row.fault
    }
    has_status = any(
        status and (quantity is None or status != ("0" if quantity > 0 else "1"))
        for status, quantity in pairs
    )
    if not any(row["published"] or (has_status and row["status"]) for row in held):
        catalogue.warn(
            "status_unknown",
            "PrestaShop's export does not say which products are disabled, so all are listed. "
            "Filter the product list by status before you export it.",
        )
    for row in held:
        if not has_status:
            row.values.pop("status", None)
        # An import file lists features as Name:Value:Position, divided by commas.
        if features := re.findall(r"(?:^|,)([^:,]+):([^:]+):\d+", row["features"]):
            row.values["features"] = "\n".join(f"{name}: {value}" for name, value in features)
        if count(row["discount_amount"]):
            row.values.pop("discount_percent", None)
        for field in ("sale_starts", "sale_ends"):
            if row[field].startswith("0000-00-00"):
                row.values[field] = ""
        if re.fullmatch(r"\d{4}-\d\d-\d\d", row["sale_ends"]):
            row.values["sale_ends"] += " 00:00"  # Its discounts end as the last day begins.
        yield row


QUIRKS: dict[str, Callable[[Iterator[Row], Catalogue], Iterator[Row]]] = {
    "bigcommerce": _bigcommerce,
    "prestashop": _prestashop,
}
