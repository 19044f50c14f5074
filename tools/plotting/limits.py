"""The ranges of a layer's coordinates and values. An animation's are those of all its frames together."""

from dataclasses import dataclass

import numpy as np

from .layers import Layer, Span, extremes, union, widened

SHOWN_SHARE = 0.998  # of a map's cells that are not nearly empty; a few spikes may saturate
DECADES = 4  # of a logarithmic colour scale


@dataclass(frozen=True)
class Limits:
    spans: tuple[Span, ...]  # of the coordinates
    whole: Span | None  # of the values
    bulk: float  # the magnitude that few values exceed
    positive: Span | None  # of the magnitudes that are not 0
    is_amount: bool  # the values cannot be negative, but for image charges and rounding

    @staticmethod
    def of(layer: Layer) -> "Limits":
        sizes = np.abs(layer.values[np.isfinite(layer.values)])
        filled = sizes[sizes > 1e-3 * sizes.max(initial=0)]
        bulk = float(np.quantile(filled, SHOWN_SHARE)) if filled.size else 0.0
        spans = tuple(coordinate.span for coordinate in layer.coordinates)
        return Limits(
            spans, extremes(layer.values), bulk, extremes(sizes[sizes > 0]), layer.style == "density"
        )

    def join(self, other: "Limits") -> "Limits":
        if not self.positive or not other.positive:  # an empty frame has arbitrary coordinates
            return self if self.positive else other
        spans = tuple(widened(union(a, b)) for a, b in zip(self.spans, other.spans, strict=True))
        return Limits(
            spans,
            union(self.whole, other.whole),
            max(self.bulk, other.bulk),
            union(self.positive, other.positive),
            self.is_amount,
        )

    @property
    def sign(self) -> int:
        """1 or -1 if all values have that sign but for rounding, and else 0."""
        lo, hi = self.whole or (0.0, 0.0)
        if self.is_amount:
            return 1
        return 1 if lo >= -1e-9 * hi and hi > 0 else -1 if hi <= -1e-9 * lo and lo < 0 else 0

    def colours(self, logarithmic: bool) -> Span:
        if logarithmic:
            least, most = self.positive or (0.1, 1.0)
            return min(max(least, most / 10**DECADES), most / 100), most
        top = self.bulk or 1.0
        return (0.0 if self.sign > 0 else -top, 0.0 if self.sign < 0 else top)
