"""A seeded history of a small Python project, whose commits meet as real ones do.

Each adds to the changelog and to the end of one test file. Some add to the end of one module, some
rewrite neighbouring lines of another, and some call or rewrite what an earlier one added.
"""

import random
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.backlog.git import new_repo
from benchmarks.backlog.history import COMMITS, Source
from benchmarks.backlog.trials import Tests

LIMITS = ("WIDTH", "HEIGHT", "DEPTH", "WEIGHT", "ITEMS", "ORDERS", "RETURNS", "COUPONS")
TESTS = "import unittest\n\nimport fees\nimport limits\n\n\nclass Shop(unittest.TestCase):"


@dataclass
class Shop:
    """The project as it stands. Each change takes its commit's number, and returns its title."""

    rng: random.Random
    limits: dict[str, int] = field(default_factory=lambda: dict.fromkeys(LIMITS, 0))
    fees: dict[str, str] = field(default_factory=lambda: {"base": "price"})
    tests: list[str] = field(default_factory=lambda: ["self.assertEqual(fees.base(1), 1)"])
    changelog: list[str] = field(default_factory=lambda: ["Open the shop"])

    def add_fee(self, number: int) -> str:
        self.fees[f"fee_{number}"] = f"price + {number}"
        self.tests.append(f"self.assertEqual(fees.fee_{number}(0), {number})")
        return f"Add fee {number}"

    def add_fee_on_a_fee(self, number: int) -> str:
        earlier = self.rng.choice(list(self.fees))
        self.fees[f"fee_{number}"] = f"{earlier}(price) + {number}"
        self.tests.append(f"self.assertEqual(fees.fee_{number}(0), fees.{earlier}(0) + {number})")
        return f"Add fee {number} on top of {earlier}"

    def cap_fee(self, number: int) -> str:
        name, cap = self.rng.choice(list(self.fees)), 10**9 + number
        self.fees[name] = f"min({self.fees[name]}, {cap})"
        self.tests.append(f"self.assertLessEqual(fees.{name}(10**12), {cap})")
        return f"Cap {name} at {cap}"

    def raise_limit(self, number: int) -> str:
        name = self.rng.choice(LIMITS)
        self.limits[name] = number
        self.tests.append(f"self.assertGreaterEqual(limits.{name}, {number})")
        return f"Raise {name} to {number}"

    def files(self) -> dict[str, str]:
        fees = (f"def {name}(price):\n    return {body}\n" for name, body in self.fees.items())
        tests = (f"\n    def test_{n}(self):\n        {t}\n" for n, t in enumerate(self.tests))
        return {
            ".gitignore": "__pycache__/\n",
            "CHANGELOG.md": "# Changes\n\n" + "".join(f"- {x}\n" for x in reversed(self.changelog)),
            "fees.py": "\n\n".join(fees),
            "limits.py": "".join(f"{name} = {value}\n" for name, value in self.limits.items()),
            "test_shop.py": TESTS + "".join(tests),
        }


def source(folder: Path, commits: int = COMMITS, seed: int = 1) -> Source:
    repo, shop = new_repo(folder), Shop(random.Random(seed))
    changes = (shop.add_fee, shop.add_fee_on_a_fee, shop.cap_fee, shop.raise_limit)
    for number in range(commits + 1):
        if number:
            (change,) = shop.rng.choices(changes, weights=(5, 2, 1, 2))
            shop.changelog.append(change(number))
        for name, text in shop.files().items():
            (folder / name).write_text(text)
        repo.commit_all(shop.changelog[-1])
    return Source(folder, Tests("python3 -B -m unittest"), commits)
