"""The kinds of incident that can be planted, and the range of sizes that each is drawn from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    sizes: tuple[float, float]  # a factor, or the share of rows hit for a rate or null share
    spans: tuple[str, ...]  # short (about two days of a week), tail (to the end) or whole
    segment: str = "one"  # one dimension, a pair, an open_ended one, or the whole entity
    measure: str | None = None


KINDS = {
    "burst": Kind((3, 6), ("short",)),
    "rise": Kind((2.1, 3.5), ("whole",)),
    "drop": Kind((0.15, 0.4), ("whole", "tail")),
    "new": Kind((0.3, 1.2), ("whole", "tail"), "open_ended"),  # relative to an existing value
    "gone": Kind((0, 0), ("whole", "tail")),
    "mix_shift": Kind((0.15, 0.35), ("whole",)),
    "hotspot": Kind((3, 8), ("whole", "tail"), "pair"),
    "repeat": Kind((3, 5), ("short", "whole")),  # the baseline holds the same incident
    "surge": Kind((2.2, 4), ("short", "whole"), "entity"),
    "zero": Kind((0, 0), ("whole",), "entity"),
    "mean": Kind((1.8, 3), ("whole", "tail", "short"), measure="mean"),
    "mean_drop": Kind((0.25, 0.5), ("whole", "tail"), measure="mean"),
    "rate": Kind((0.2, 0.5), ("whole", "tail", "short"), measure="rate"),
    "null_share": Kind((0.25, 0.8), ("whole", "tail", "short"), measure="null_share"),
    "duration": Kind((2, 3.5), ("whole",), measure="duration"),
}
