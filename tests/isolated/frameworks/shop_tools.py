"""The tools of the manual's recipes."""

import time
from pathlib import Path


def get_stock(sku: str) -> dict:
    """Units in stock."""
    time.sleep(0.02)  # so that runs overlap
    return {"sku": sku, "units": 10 + int(sku[2:])}


def restock(sku: str) -> str:
    """Order more units."""
    return "ordered"


def refund(sku: str) -> str:
    """Refund an item."""
    Path(__file__).with_name("refunded").touch()
    return "refunded"
