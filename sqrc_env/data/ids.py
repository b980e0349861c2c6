"""Keeps rows apart when their source gives several of them one id."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqrc_env.data.dataset import Question

logger = logging.getLogger(__name__)


def unique_ids(ids: Sequence[str]) -> list[str]:
    """The first use of an id keeps it; later ones become `id#2`, `id#3` and so on."""
    taken = set(ids)
    if len(taken) == len(ids):
        return list(ids)
    uses: Counter[str] = Counter()
    result = []
    for given in ids:
        uses[given] += 1
        while uses[given] > 1 and f"{given}#{uses[given]}" in taken:
            uses[given] += 1
        result.append(given if uses[given] == 1 else f"{given}#{uses[given]}")
    return result


def with_unique_ids(questions: Sequence[Question]) -> tuple[Question, ...]:
    ids = unique_ids([question.id for question in questions])
    renamed = sum(question.id != new for question, new in zip(questions, ids, strict=True))
    if renamed:
        logger.warning("%s questions repeat an id, and were given a #2, #3 ... suffix", renamed)
    return tuple(
        question if question.id == new else replace(question, id=new)
        for question, new in zip(questions, ids, strict=True)
    )
