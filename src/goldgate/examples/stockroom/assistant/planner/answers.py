"""For each kind of request, the calls to make and the words to answer with."""

from collections.abc import Callable

from ..words import best_matches, sentences, shared
from .requests import ABOUT_STOCK, IF_LOW, Ask, Need
from .results import Record
from .session import DeadEndError, Session


def products(ask: Ask, session: Session) -> str:
    found, total = _search(ask, session)
    if len(found) == total and ask.says(r"cheapest|least expensive|lowest"):
        found, total = [min(found, key=lambda product: product["price"])], 1
    elif len(found) == total and ask.says(r"dearest|most expensive"):
        found, total = [max(found, key=lambda product: product["price"])], 1
    lines = [f"{_named(product)} is ${product['price']:.2f}." for product in found]
    if total > len(found):
        lines.insert(0, f"There are {total} matching products, and these are the first.")
    return " ".join(lines)


def _search(ask: Ask, session: Session) -> tuple[list[Record], int]:
    """It reads the results for itself, since a search may return more than was asked for."""
    query = " ".join(ask.skus) or ask.subject
    if not query:
        raise DeadEndError("Which product do you mean?")
    result = session.use(Need.PRODUCTS, query=query, max_price=ask.max_price)
    found = [
        product
        for product in best_matches(query, result.records("sku", "name", "price"), _words_of)
        if ask.max_price is None or product["price"] <= ask.max_price
    ]
    if not found:
        raise DeadEndError(f"No products match {query}.")
    return found, result.number("total") or len(found)


def _words_of(product: Record) -> str:
    return " ".join(value for value in product.values() if isinstance(value, str))


def _skus(ask: Ask, session: Session) -> list[str]:
    if ask.skus:
        return ask.skus
    found, _ = _search(ask, session)
    if len(found) > 1:
        raise DeadEndError(f"Which do you mean: {' or '.join(map(_named, found))}?")
    return [found[0]["sku"]]


def _named(product: Record) -> str:
    return f"{product['sku']} {product['name']}"


def stock(ask: Ask, session: Session) -> str:
    levels = [session.record(Need.STOCK, ask.given, sku=sku) for sku in _skus(ask, session)]
    return " ".join(_level_in_words(level, ask) for level in levels)


def _level_in_words(level: Record, ask: Ask) -> str:
    text = f"{_named(level)} has {level['units']} units in stock"
    if "bin" in level and ask.says(r"bin|where|buffer"):
        text += f", in bin {level['bin']}"
    if "reorder_point" in level and ask.says(r"low|below|under|reorder point"):
        side = "below" if _is_low(level) else "at or above"
        text += f", which is {side} its reorder point of {level['reorder_point']}"
    return f"{text}."


def _is_low(level: Record) -> bool:
    return bool(level["units"] < level.get("reorder_point", 0))


def orders(ask: Ask, session: Session) -> str:
    if not ask.orders:
        return "Which order do you mean? Please give its number."
    lines = []
    for order_id in ask.orders:
        order = session.record(Need.ORDER, ask.given, order_id=order_id)
        lines.append(_order_in_words(order))
        if ask.says(ABOUT_STOCK):
            level = session.record(Need.STOCK, None, sku=order["sku"])
            verdict = "enough" if level["units"] >= order["quantity"] else "short"
            lines.append(f"{_level_in_words(level, ask)} That is {verdict}.")
    return " ".join(lines)


def _order_in_words(order: Record) -> str:
    text = f"{order['order_id']}, for {order['quantity']} of {order['sku']}, is {order['status']}."
    if order.keys() >= {"carrier", "tracking"}:
        text += f" The carrier is {order['carrier']}, with tracking number {order['tracking']}."
    if order.get("due") and order["status"] != "delivered":
        text += f" It is due on {order['due']}."
    return text


def restock(ask: Ask, session: Session) -> str:
    if ask.quantity is None:
        return "How many units should I request?"
    sku, *others = _skus(ask, session)
    if others:
        return "Please give one product and its quantity at a time."
    before = ""
    if ask.says(IF_LOW):
        level = session.record(Need.STOCK, None, sku=sku)
        before = f"{_level_in_words(level, ask)} "
        if not _is_low(level):
            return f"{before}I left it as it is."
    made = session.record(Need.RESTOCK, ask.given, sku=sku, quantity=ask.quantity)
    return f"{before}I created {made['request_id']} for {made['quantity']} units of {made['sku']}."


def policy(ask: Ask, session: Session) -> str:
    """Quotes the closest sentence of the best section, and the next of its paragraph."""
    found = session.use(Need.POLICY, query=ask.text).records("id", "text")
    if not found:
        return "I could not find that in the policy documents."
    paragraphs = [sentences(paragraph) for paragraph in found[0]["text"].split("\n\n")]
    quotes = [each[start : start + 2] for each in paragraphs for start in range(len(each))]
    closest = max(quotes, key=lambda quote: shared(ask.text, quote[0]), default=[])
    return f"{' '.join(closest)} Source: {found[0]['id']}."


ANSWERS: dict[Need, Callable[[Ask, Session], str]] = {
    Need.PRODUCTS: products,
    Need.STOCK: stock,
    Need.ORDER: orders,
    Need.RESTOCK: restock,
    Need.POLICY: policy,
}
