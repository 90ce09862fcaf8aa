"""A made-up directory of companies, all at the reserved `.example` domain."""

from itertools import product
from typing import Any

_STEMS = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Rowan"]
_ENDINGS = ["bank", "brook", "croft", "dale", "field", "gate", "hill", "mere", "stone", "wood"]
_SECTORS = ["freight", "retail", "insurance", "software", "farming", "health", "printing"]
_PEOPLE = ["Ada", "Bo", "Cy", "Dee", "Eli", "Flo", "Gus", "Hal", "Ida"]
_FAILING_MAILBOXES = {34: "gone", 49: "busy"}


def find_companies() -> list[dict[str, Any]]:
    """100 companies. As in any scraped list, some are in it twice, spelled another way."""
    companies: list[dict[str, Any]] = []
    for number, (stem, ending) in enumerate(product(_STEMS, _ENDINGS)):
        host, person = f"{stem}{ending}.example", _PEOPLE[number % len(_PEOPLE)]
        companies.append(
            {
                "name": stem + ending,
                "site": f"https://{host.lower()}/",
                "sector": _SECTORS[number % len(_SECTORS)],
                "staff": 12 + number * 41 % 89,
                "contact": person,
                "email": f"{_FAILING_MAILBOXES.get(number, person)}@{host}",
            }
        )
    duplicates = [
        {**company, "site": f"http://WWW.{company['name']}.example/?utm_source=directory"}
        for company in companies[::15]
    ]
    return companies + duplicates
