"""Means of Markov chains, with errors that allow for autocorrelation."""

import numpy as np
from jaxtyping import Float

from multiquark.solution import Estimate

MIN_BLOCKS = 32
"""An error from n independent means is itself good to 1/√(2n), which is then an eighth."""
MOST_KEPT = 2**20
type Series = Float[np.ndarray, "samples chains"]


def unweighted(series: Series, weights: Series) -> Series:
    """A series whose mean is Σ series / Σ weights, and whose error is that ratio's to first order."""
    ratio = series.mean() / weights.mean()
    return ratio + (series - ratio * weights) / weights.mean()


class BlockedSeries:
    """Weighted samples in bounded memory: beyond MOST_KEPT, each chain's successive samples are summed in blocks.

    That changes neither the mean, nor an error that comes from the chains' own means.
    """

    def __init__(self) -> None:
        self.blocks: list[Float[np.ndarray, "2 chains"]] = []
        self.length, self.sweeps = 1, 0

    def add(self, series: Series, weights: Series) -> None:
        for row in np.stack([series, weights], axis=1):
            if self.sweeps % self.length:
                self.blocks[-1] = self.blocks[-1] + row
            else:
                if len(self.blocks) == 2 * max(MIN_BLOCKS, MOST_KEPT // row.size):
                    self.blocks = list(map(np.add, self.blocks[::2], self.blocks[1::2], strict=True))
                    self.length *= 2
                self.blocks.append(row)
            self.sweeps += 1

    def weights(self) -> Float[np.ndarray, " chains"]:
        return np.sum([weights for _, weights in self.blocks], axis=0)

    def series(self) -> Series:
        return unweighted(*np.stack(self.blocks, axis=1))


def estimate(series: Series) -> Estimate:
    """The mean. The error is the scatter of the chains' own means.

    Fewer than MIN_BLOCKS chains are cut into that many blocks, which must be long against the correlations.
    """
    series = np.asarray(series, dtype=np.float64)
    cuts = min(-(-MIN_BLOCKS // series.shape[1]), len(series))
    means = _block_means(series, cuts)
    error, variance = float(means.std(ddof=1) / means.size**0.5), float(series.var())
    if not variance > 0:
        return Estimate(float(series.mean()), error)
    return Estimate(float(series.mean()), error, error**2 * series.size / variance, _split_r_hat(series))


def _block_means(series: Series, cuts: int) -> Float[np.ndarray, "cuts chains"]:
    return np.array([block.mean(axis=0) for block in np.array_split(series, cuts)])


def _split_r_hat(series: Series) -> float:
    """√(total variance / variance within half a chain), which grows if chains differ or drift."""
    within = np.mean([half.var(axis=0) for half in np.array_split(series, min(2, len(series)))])
    return float(np.sqrt(series.var() / within)) if within > 0 else float("inf")
