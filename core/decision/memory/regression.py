"""Least squares on the past: the predictor of a residual, and the taps of an echo."""

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.decision.memory.model import MOST_AHEAD, MOST_BEHIND
from pfdemod.core.decision.rules.rule import NO_ROWS
from pfdemod.core.jit import summing_kernel

# A tone costs about 1/lags of the noise's power, so 128 lags take three tones out for 0.1 dB.
MOST_WEIGHTS = 256  # for each channel that is foretold: lags times channels
_SYMBOLS_PER_WEIGHT = 12
_PRICE_OF_A_WEIGHT = 1.15  # nats. Akaike's 1 would take up noise for nothing.
_PRICE_OF_A_PREDICTOR = 10.0
_PRICE_OF_TIME = 1e-5  # nats a symbol for each lag
_RIDGE = 1e-10
_SIGNIFICANT = 20.0  # a chi-squared beyond its mean, that chance gives once in 10^5 lags


@summing_kernel
def lagged_products(now: Doubles, earlier: Doubles, lags: int) -> Doubles:
    """P[k, i, j] = sum of now[i, n] earlier[j, n - k] over n >= lags, for k = 0 ... lags."""
    count = now.shape[1] - lags
    products = np.empty((lags + 1, len(now), len(earlier)))
    for k in range(lags + 1):
        for i in range(len(now)):
            for j in range(len(earlier)):
                a, b, total = now[i, lags:], earlier[j, lags - k :], 0.0
                for n in range(count):
                    total += a[n] * b[n]
                products[k, i, j] = total
    return products


@summing_kernel
def foretold(predictor: Doubles, residuals: Doubles) -> Doubles:
    """sum over k of A[k] r[n - 1 - k], where r is 0 before its start."""
    out = np.zeros_like(residuals)
    for k in range(len(predictor)):
        for i in range(len(out)):
            for j in range(len(out)):
                target, source, weight = out[i, k + 1 :], residuals[j], predictor[k, i, j]
                for n in range(len(target)):
                    target[n] += weight * source[n]
    return out


def fit_predictor(residuals: Doubles, outliers: Indices = NO_ROWS) -> Doubles:
    """By the covariance method, which a strong tone does not bias, with as many lags as pay.

    The `outliers` may help to foretell others, but are not themselves to be foretold.
    """
    alive = np.flatnonzero(np.ptp(residuals, 1))
    weights = _least_squares(residuals[alive], outliers) if len(alive) else np.zeros((0, 0, 0))
    predictor = np.zeros((len(weights), len(residuals), len(residuals)))
    predictor[:, alive[:, None], alive] = weights
    return predictor


def _least_squares(residuals: Doubles, outliers: Indices) -> Doubles:
    channels, count = residuals.shape
    lags = min(MOST_WEIGHTS, count // _SYMBOLS_PER_WEIGHT) // max(channels, 2)
    gram = _gram(residuals, lagged_products(residuals, residuals, lags))
    outliers = outliers[outliers >= lags]
    left_out = residuals.T[outliers[:, None] - np.arange(lags + 1)].reshape(len(outliers), len(gram))
    gram, count = gram - left_out.T @ left_out, count - len(outliers)
    gram += _RIDGE * (np.trace(gram) / len(gram) + 1) * np.eye(len(gram))
    # One factorisation gives the error that is left by every number of lags.
    factor = np.linalg.cholesky(gram[channels:, channels:])
    parts = np.linalg.solve(factor, gram[channels:, :channels])
    explained = np.cumsum(parts[:, :, None] * parts[:, None], 0)[channels - 1 :: channels]
    whole = gram[:channels, :channels]
    gains = (np.linalg.slogdet(whole)[1] - np.linalg.slogdet(whole - explained)[1]) * count / 2
    prices = (_PRICE_OF_A_WEIGHT * channels**2 + _PRICE_OF_TIME * count) * np.arange(1, lags + 1)
    size = channels * int(np.argmax(np.r_[0, gains - prices - _PRICE_OF_A_PREDICTOR]))
    if not size:
        return np.zeros((0, channels, channels))
    weights = np.linalg.solve(factor[:size, :size].T, parts[:size])
    return np.ascontiguousarray(weights.reshape(-1, channels, channels).transpose(0, 2, 1))


@summing_kernel
def _gram(rows: Doubles, products: Doubles) -> Doubles:
    """The products of all lags with all lags. Each follows from its neighbour on the diagonal."""
    lags, channels, count = len(products) - 1, len(rows), rows.shape[1]
    gram = np.empty(((lags + 1) * channels, (lags + 1) * channels))
    for apart in range(lags + 1):
        for i in range(channels):
            for j in range(channels):
                total = products[apart, i, j]
                for k in range(lags + 1 - apart):
                    if k:
                        total += rows[i, lags - k] * rows[j, lags - k - apart]
                        total -= rows[i, count - k] * rows[j, count - k - apart]
                    row, column = k * channels + i, (k + apart) * channels + j
                    gram[row, column] = gram[column, row] = total
    return gram


def refit_taps(
    taps: Doubles, predictor: Doubles, innovations: Doubles, weights: Doubles, signs: Doubles
) -> Doubles:
    """A step of Newton's method from the `innovations` that these taps left. Taps within the noise are 0."""
    lags, weighted = MOST_AHEAD + MOST_BEHIND, innovations * weights
    ahead = np.pad(signs, (lags - MOST_AHEAD, MOST_AHEAD + lags))[None]
    apart = np.abs(np.arange(lags + 1) - np.arange(lags + 1)[:, None])
    gram = lagged_products(ahead, ahead, lags)[apart, 0, 0] * weights.mean()
    inverse = np.linalg.inv(gram + np.eye(len(gram)))
    seen = inverse @ lagged_products(np.pad(weighted, ((0, 0), (lags, lags))), ahead, lags)[:, :, 0]
    noise = weighted @ weighted.T / (len(signs) * weights.mean())
    precision = np.linalg.inv(noise + _RIDGE * np.eye(len(noise)))

    # What is seen is the change in the taps as the predictor has filtered it.
    change = np.zeros_like(seen)
    for k in range(lags + 1):
        reach = min(k, len(predictor))
        tap = taps[:, k] + seen[k] + np.einsum("kij,kj->i", predictor[:reach], change[:k][::-1][:reach])
        stands_out = tap @ precision @ tap > (len(tap) + _SIGNIFICANT) * inverse[k, k]
        change[k] = tap * (stands_out or k == MOST_AHEAD) - taps[:, k]
    return taps + change.T
