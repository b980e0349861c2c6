"""MuSiQue."""

import re
from dataclasses import replace

from sqrc_env.data import na
from sqrc_env.data.dataset import Scoring
from sqrc_env.data.readers.own_files import read_basics
from sqrc_env.data.readers.paragraphs import Example, Paragraph
from sqrc_env.data.records import Record
from sqrc_env.questions.structure import NON_COMPARISON


def read_musique(record: Record, number: int) -> Example:
    question = read_basics(record, number, Scoring.TOKEN)
    paragraphs, gold = [], []
    columns = (("title",), ("paragraph_text",), ("is_supporting",))
    for title, text, supporting in record.table("paragraphs", *columns):
        if supporting not in (True, False):
            record.fail("paragraphs", f"is_supporting is {supporting!r:.40}, not true or false")
        paragraphs.append(
            Paragraph(*(record.as_text("paragraphs", part) for part in (title, text)))
        )
        if supporting:
            gold.append(paragraphs[-1])
    # Its ids open with the shape of the question, as in 3hop1__389761_567566_84283.
    shape = re.match(r"(\d)hop\d?(?=__)", question.id)
    answerable = record.fields["answerable"] if record.present("answerable") else True
    if answerable not in (True, False):
        record.fail("answerable", f"{answerable!r:.40} is not true or false")
    question = replace(
        question,
        category=NON_COMPARISON,
        type=shape[0] if shape else None,
        hops=int(shape[1]) if shape else len(gold) or None,
        na_reason=na.UNANSWERABLE if not answerable else None if gold else na.NO_GOLD,
    )
    return Example(question, paragraphs, gold if answerable else [])
