"""Random choices, and the kinds of value that a deck holds."""

import random
from typing import Any, TypeVar

Keys = dict[str, Any]
T = TypeVar("T")


class Dice(random.Random):
    def pick(self, *options: T) -> T:
        return self.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def maybe(self, probability: float, keys: Keys) -> Keys:
        return keys if self.chance(probability) else {}

    def vector(self, size: float) -> list[float]:
        return [self.uniform(-size, size) for _ in range(3)]

    def subset(self, options: list[T]) -> list[T]:
        """Not empty."""
        return self.sample(options, self.randint(1, len(options)))
