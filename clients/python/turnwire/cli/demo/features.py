"""The changes that the console demo's team makes to an imaginary shop."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Feature:
    request: str
    finding: str
    path: str
    old: str
    new: str
    test: str


FEATURES = (
    Feature(
        "A coupon can make a total negative. Fix it.",
        "`apply_coupon` subtracts the whole coupon, even from a smaller basket.",
        "shop/pricing.py",
        '''def apply_coupon(basket: Basket, coupon: Coupon) -> Money:
    """The total after the coupon."""
    total = sum(line.price * line.count for line in basket.lines)
    return total - coupon.amount
''',
        '''def apply_coupon(basket: Basket, coupon: Coupon) -> Money:
    """The total after the coupon, which is never below zero."""
    total = sum(line.price * line.count for line in basket.lines)
    discount = min(coupon.amount, total)
    return total - discount
''',
        "tests/test_pricing.py",
    ),
    Feature(
        "Customers are charged twice when they retry a payment. Stop that.",
        "`charge` sends no idempotency key, so the bank takes each retry for a new payment.",
        "shop/payments.py",
        """async def charge(order: Order) -> Receipt:
    response = await bank.post("/charges", json=order.as_charge())
    return Receipt.parse(response)
""",
        """async def charge(order: Order) -> Receipt:
    response = await bank.post(
        "/charges",
        json=order.as_charge(),
        headers={"Idempotency-Key": order.id},
    )
    return Receipt.parse(response)
""",
        "tests/test_payments.py",
    ),
    Feature(
        "Search finds nothing for 'cafe', though we sell 'café' blends. Mend it.",
        "`matches` compares text with its accents.",
        "shop/search.py",
        """def matches(query: str, product: Product) -> bool:
    return query.lower() in product.title.lower()
""",
        """def plain(text: str) -> str:
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))


def matches(query: str, product: Product) -> bool:
    return plain(query) in plain(product.title)
""",
        "tests/test_search.py",
    ),
)


def feature_in(text: str) -> Feature:
    return next(feature for feature in FEATURES if feature.request in text)
