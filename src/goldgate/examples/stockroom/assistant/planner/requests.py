"""What a piece of English asks for, by keywords and the shapes of identifiers."""

import re
from dataclasses import dataclass
from enum import Enum

from ..words import stem, stems, words


class Need(Enum):
    """Each value is held against the tools' descriptions, to choose one."""

    PRODUCTS = "search the catalogue for products and prices"
    STOCK = "stock level: units on hand"
    ORDER = "order status and delivery"
    RESTOCK = "create a restock request"
    POLICY = "policy documents"


@dataclass(frozen=True)
class Ask:
    """One request. Identifiers stay as they were typed."""

    text: str
    need: Need | None
    skus: list[str]
    orders: list[str]
    quantity: int | None
    max_price: float | None
    subject: str
    """The words that describe a product."""
    given: dict[str, str]
    """Arguments that the user spelled out, as in `sku=SKU-1001`."""

    def says(self, pattern: str) -> bool:
        return _says(pattern, self.text)


ABOUT_STOCK = (
    r"how many|stock\w*|inventory|on hand|left|remain\w*|availab\w*|enough|units|count|quantity"
    r"|reorder point|running low|bin|shel(?:f|ves)"
)
ABOUT_PRICE = r"price[sd]?|costs?|how much (?:is|are)|cheap\w*|expensive|dearest"
IF_LOW = r"(?:if|when|provided|should)\b.*\b(?:below|under|low|short|out of stock)"

_SKU = r"\bsku[- ]?\d+\b"
_ORDER = r"\bord-?\d+\b|\border (?:number |no\.? )?#?(\d{4})\b(?!\s*(?:units|more|of|x)\b)"
_PRICE_LIMIT = r"\b(?:under|below|less than|cheaper than|up to|at most) \$(\d+(?:\.\d+)?)"
_NUMBER = r"(?<![\w$#.-])\d+(?:,\d{3})*(?!\w|\.\d)"
_ARGUMENT = r"\b([a-z_]+)=[\"']?([\w-]+)"
_BUYING = r"restock|re-?order(?! point)|replenish|top up|(?:order|buy|purchase|request|add|get)"
_ASKS_TO_BUY = (
    r"(?:^|[,:;]|\b(?:please|then|and|you|to|let's|now|also)\b)\s*"
    rf"(?:{_BUYING})\b|\b(?:place|raise|create|submit|put in)\b.*\b(?:restock|order|request)\b"
    r"|\bneed\b.*\bmore\b"
)
_ABOUT_POLICY = (
    r"polic(?:y|ies)|rules?|allowed|return\w*|refund\w*|warrant\w+|guarantee|covered|claims?"
    r"|shipping(?! labels?)|dispatch\w*|damaged?|suppliers?|vendors?|invoices?|lead time|approv\w+"
    r"|lift\w*|stored?|(?:limit|largest|maximum|most)\b.*\b(?:restock|request)"
)
_ABOUT_PRODUCTS = (
    rf"{ABOUT_PRICE}|find|search|show|list|sell|carry|catalog\w*|look(?:ing)? (?:for|up)"
    r"|(?:do|have) (?:we|you) (?:have|got|offer)|got any|products?|category|range"
)
_NOT_THE_SUBJECT = frozenset(
    stems("""
        find search show list sell carry catalogue catalog look offer product category range price
        cost cheap cheapest expensive dearest most least stock inventory hand left remain available
        enough unit count quantity level current currently right now check kind type sort item
        whole full every gear still know like see dollar warehouse
    """)
)
_NEXT_REQUEST = (
    r"(?<=[.!?;])\s+(?!\d)|\n+|,? (?:and )?then (?=tell|check|show|look|find)"
    r"|,? and (?=(?:also )?(?:tell|check|show|where|what|when)\b)"
)


def read_requests(text: str) -> list[Ask]:
    """One Ask for each part that stands alone; if fewer than two do, one for the whole."""
    parts = [read_request(part) for part in re.split(_NEXT_REQUEST, text, flags=re.IGNORECASE)]
    complete = [part for part in parts if _stands_alone(part)]
    return complete if len(complete) > 1 else [read_request(text)]


def _stands_alone(ask: Ask) -> bool:
    return bool(ask.skus or ask.orders or ask.need in (Need.POLICY, Need.PRODUCTS))


def read_request(text: str) -> Ask:
    skus = list(dict.fromkeys(re.findall(_SKU, text, re.IGNORECASE)))
    orders = [found[1] or found[0] for found in re.finditer(_ORDER, text, re.IGNORECASE)]
    limit = re.search(_PRICE_LIMIT, text, re.IGNORECASE)
    rest = re.sub(f"{_SKU}|{_ORDER}|{_PRICE_LIMIT}", " ", text, flags=re.IGNORECASE)
    quantity = re.search(_NUMBER, rest)
    need = _need(text, bool(skus), bool(orders), bool(quantity))
    if need is Need.RESTOCK:
        rest = re.sub(rf"\b(?:{_BUYING}|more)\b|{_NUMBER}", " ", rest, flags=re.IGNORECASE)
    subject = " ".join(word for word in words(rest) if stem(word) not in _NOT_THE_SUBJECT)
    return Ask(
        text=text.strip(),
        need=need,
        skus=skus,
        orders=orders,
        quantity=int(quantity[0].replace(",", "")) if quantity else None,
        max_price=float(limit[1]) if limit else None,
        subject=subject,
        given=dict(re.findall(_ARGUMENT, text)),
    )


def _need(text: str, has_sku: bool, has_order: bool, has_quantity: bool) -> Need | None:
    about_policy = _says(_ABOUT_POLICY, text)
    if re.search(_ASKS_TO_BUY, text, re.IGNORECASE) and not has_order:
        plainly = _says("restock|replenish|re-?order(?! point)", text)
        if (has_sku and has_quantity) or (plainly and (has_sku or not about_policy)):
            return Need.RESTOCK
    if has_order:
        return Need.ORDER
    if has_sku and not _says("polic(?:y|ies)|warranty", text):
        return Need.PRODUCTS if _says(ABOUT_PRICE, text) else Need.STOCK
    if about_policy:
        return Need.POLICY
    if _says(r"(?:my|our|the|an|that) order", text):
        return Need.ORDER
    if _says(r"(?:do|does) (?:we|you) stock", text):
        return Need.PRODUCTS
    if _says(ABOUT_STOCK, text):
        return Need.STOCK
    return Need.PRODUCTS if _says(_ABOUT_PRODUCTS, text) else None


def _says(pattern: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", text, re.IGNORECASE))
