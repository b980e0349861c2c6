"""Tells the benchmarks that bring their own paragraphs apart, by their fields."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqrc_env.data.ids import with_unique_ids
from sqrc_env.data.readers.cofca import read_cofca
from sqrc_env.data.readers.hotpot import read_hotpot
from sqrc_env.data.readers.musique import read_musique
from sqrc_env.data.readers.own_files import GOLD_FIELDS
from sqrc_env.data.readers.paragraphs import Example
from sqrc_env.data.readers.synthworlds import read_synthworlds
from sqrc_env.data.records import Record
from sqrc_env.errors import DataError

COFCA, SYNTHWORLDS = "cofca", "synthworlds"

# Each benchmark, the fields that mark it, and its reader. The first that fits wins.
_BENCHMARKS: dict[str, tuple[set[str], Callable[[Record, int], Example]]] = {
    COFCA: ({"context", "sub_questions"}, read_cofca),
    "2wiki": ({"context", "evidences"}, read_hotpot),
    "hotpotqa": ({"context", "supporting_facts"}, read_hotpot),
    "musique": ({"paragraphs"}, read_musique),
    SYNTHWORLDS: ({"query", "gold_answers", "gold_docs", "instance_id"}, read_synthworlds),
}
_ONLY_IN_2WIKI = ("compositional", "inference", "bridge_comparison")


def benchmark_of(records: Sequence[Record]) -> str | None:
    """None for questions that need a corpus from elsewhere."""
    found = {name: record for record in reversed(records) if (name := _marked_as(record))}
    if {"2wiki", "hotpotqa"} <= found.keys():
        both = (found["2wiki"], found["hotpotqa"])
        # A file that has lost `evidences` is 2Wiki still; HotpotQA's `level` gives that away.
        if not any(record.present("level") for record in both):
            return "2wiki"
    if len(found) > 1:
        places = " and ".join(f"{name} ({record.place})" for name, record in found.items())
        raise DataError(f"these are records of different benchmarks, {places}: name one file")
    return next(iter(found), None)


def read_examples(benchmark: str, records: Sequence[Record]) -> list[Example]:
    read = _BENCHMARKS[benchmark][1]
    examples = [read(_flattened(record), number) for number, record in enumerate(records, 1)]
    questions = with_unique_ids([example.question for example in examples])
    return [one._replace(question=new) for one, new in zip(examples, questions, strict=True)]


def _marked_as(record: Record) -> str | None:
    fields = _flattened(record).fields
    present = {name for name, value in fields.items() if value is not None}
    name = next((name for name, (marks, _) in _BENCHMARKS.items() if marks <= present), None)
    if name != SYNTHWORLDS and record.present(*GOLD_FIELDS):
        # A user's own file, whatever its other fields are called.
        return None
    return "2wiki" if name == "hotpotqa" and fields.get("type") in _ONLY_IN_2WIKI else name


def _flattened(record: Record) -> Record:
    """FlashRAG's copies keep a benchmark's own fields under `metadata`."""
    metadata = record.fields.get("metadata")
    return (
        replace(record, fields=metadata | dict(record.fields))
        if isinstance(metadata, dict)
        else record
    )
