"""The generated tables of the accuracy benchmark, and what is planted in each."""

from dataclasses import dataclass, field
from datetime import timedelta

COUNTS = ["hotspot", "mix_shift", "burst", "rise", "drop", "new", "gone"]
MEASURES = ["mean", "rate", "null_share", "mean_drop"]
METRICS = ["zero", "mean", "mean", "mean", "mean_drop", "null_share"]
IN_REAL_TABLES = [*COUNTS, "mean", "null_share", "duration", "burst", "surge"]


@dataclass(frozen=True)
class Scenario:
    name: str
    domain: str
    kinds: list[str]
    options: dict = field(default_factory=dict)  # for generator.generate
    shared: str | None = None  # a kind planted in every entity
    earlier: int = 3  # incidents in the baseline
    per_entity: int = 3


SCENARIOS = [
    Scenario("city", "city", ["zero", "duration", *COUNTS, "duration", "hotspot", "repeat"]),
    Scenario(
        "city-partial-day",
        "city",
        ["duration", *COUNTS, "duration", "repeat"],
        {"partial": timedelta(hours=10, minutes=20), "stray_dates": True, "entities": 6},
    ),
    Scenario(
        "city-storm",
        "city",
        ["drop", "new", "duration"],
        {"entities": 6, "weekly_rows": (3000, 900)},
        shared="burst",
    ),
    Scenario("shop", "shop", ["zero", "surge", *COUNTS, *MEASURES, *MEASURES, "repeat", "burst"]),
    Scenario(
        "shop-outage",
        "shop",
        ["rise", "mean"],
        {"entities": 8, "weekly_rows": (2000, 700), "partial": timedelta(hours=17)},
        shared="rate",
    ),
    Scenario(
        "shop-no-entity",
        "shop",
        ["burst", "gone", "mean"],
        {"by": None, "entities": 1, "stray_dates": True},
        earlier=1,
    ),
    Scenario(
        "shop-4w",
        "shop",
        ["zero", *COUNTS, *MEASURES],
        {"window": "4w", "days": 280, "entities": 12, "weekly_rows": (900, 25)},
    ),
    Scenario(
        "api-24h", "api", ["zero", *COUNTS, *MEASURES, "repeat"], {"partial": timedelta(minutes=20)}
    ),
    Scenario(
        "api-1h",
        "api",
        ["zero", "rise", "drop", "new", "gone", "mix_shift", "mean", "rate"],
        {"window": "1h", "days": 15, "entities": 5, "weekly_rows": (60000, 15000)},
        earlier=2,
    ),
    Scenario("hosts-24h", "hosts", METRICS),
    Scenario("hosts-1h", "hosts", METRICS, {"window": "1h"}),
    Scenario("hosts-by-pool", "hosts", ["gone", "mean"], {"by": "pool", "dimensions": ("host",)}),
    Scenario(
        "tickets-dates",
        "tickets",
        ["zero", "surge", *COUNTS, "mean", "rate", "repeat"],
        {"stray_dates": True},
    ),
]
