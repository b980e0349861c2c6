"""SynthWorlds, whose `gold_docs` are the documents' own text."""

from dataclasses import replace

from sqrc_env.data import na
from sqrc_env.data.dataset import Scoring
from sqrc_env.data.readers.own_files import read_basics
from sqrc_env.data.readers.paragraphs import Example, Paragraph
from sqrc_env.data.records import Record


def read_synthworlds(record: Record, number: int) -> Example:
    gold = [Paragraph("", text) for text in record.texts("gold_docs")]
    question = replace(
        read_basics(record, number, Scoring.TOKEN),
        type=record.optional_text("question_graph_type"),
        hops=len(gold) or None,
        na_reason=None if gold else na.NO_GOLD,
    )
    return Example(question, gold, gold)
