"""Stands in for your orders and your payment provider, whose books are `refunds.log`."""

from decimal import Decimal
from pathlib import Path

ORDERS = {7: Decimal("40.00"), 8: Decimal("15.50")}
BOOKS = Path("refunds.log")


class Refused(Exception):
    pass


async def refund(order: int, amount: Decimal, *, idempotency_key: str) -> Decimal:
    """As a real provider does, it answers a repeated key with what it paid the first time."""
    left = ORDERS.get(order, Decimal(0))
    for line in BOOKS.read_text().splitlines() if BOOKS.exists() else []:
        key, its_order, paid = line.split()
        if key == idempotency_key:
            return Decimal(paid)
        if int(its_order) == order:
            left -= Decimal(paid)
    if not 0 < amount <= left:
        raise Refused
    with BOOKS.open("a") as books:
        print(idempotency_key, order, amount, file=books)
    return amount
