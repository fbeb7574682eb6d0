"""Variables whose values are codes for words. Each table numbers its own words, so joining must renumber them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from climgui.core.errors import ClimguiError
from climgui.io.layout.pieces import Piece


def meanings_of(attrs: Mapping[str, Any]) -> dict[float, str]:
    words = str(attrs.get("flag_meanings", "")).split()
    codes = np.ravel(attrs.get("flag_values", np.arange(len(words))))
    is_sound = codes.dtype.kind in "fiu" and len(codes) == len(words) and "flag_masks" not in attrs
    return dict(zip(codes.tolist(), words, strict=True)) if is_sound else {}


def label_attrs(words: Sequence[str]) -> dict[str, Any]:
    meanings = " ".join(word.replace(" ", "_") for word in words)
    return {"flag_values": np.arange(len(words), dtype=float), "flag_meanings": meanings, "quantity": "label"}


def shared_labels(pieces: list[Piece]) -> tuple[dict[str, Any], list[dict[float, int]]]:
    """The attributes of one variable's labels over all its pieces, and each piece's codes as the shared ones."""
    own = [meanings_of(piece.attrs) for piece in pieces]
    if all(meanings == own[0] for meanings in own):
        return {}, [{}] * len(pieces)
    labelled = next(piece for piece, meanings in zip(pieces, own, strict=True) if meanings)
    if not all(own):
        raise ClimguiError(
            f"{labelled.name} holds words in {labelled.file}, such as {labelled.attrs['flag_meanings'].split()[0]!r}, "
            f"but numbers in {pieces[own.index({})].file}. If a word stands for no value, give it as --missing."
        )
    spellings = {word.casefold(): word for meanings in reversed(own) for word in meanings.values()}
    places = {key: place for place, key in enumerate(sorted(spellings))}
    codes = [{code: places[word.casefold()] for code, word in meanings.items()} for meanings in own]
    return label_attrs([spellings[key] for key in places]), codes


def recoded(values: np.ndarray, codes: dict[float, int]) -> np.ndarray:
    return np.select([values == old for old in codes], list(codes.values()), np.nan).astype(values.dtype)
