"""Directions, which are averaged as unit vectors."""

import numpy as np


def as_vectors(degrees: np.ndarray) -> np.ndarray:
    return np.exp(1j * np.radians(degrees, dtype=float))


def as_degrees(vectors: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Directions that cancel have no mean."""
    return on_circle(np.where(np.abs(vectors) < 1e-9, np.nan, np.angle(vectors, deg=True)), dtype)


def on_circle(degrees: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """From 0 up to 360, which rounding must not reach."""
    return (degrees.round(9) % 360).astype(dtype) % 360
