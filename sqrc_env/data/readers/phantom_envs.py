"""A phantom-envs folder: a generated world, or a benchmark in the same corpus and task files."""

from dataclasses import replace
from pathlib import Path

from sqrc_env.data.dataset import Dataset, Question, Scoring
from sqrc_env.data.ids import with_unique_ids
from sqrc_env.data.readers.own_files import Library, read_basics
from sqrc_env.data.readers.phantom import read_prolog, read_world, with_derived_gold
from sqrc_env.data.record_files import read_records
from sqrc_env.errors import DataError

FORMAT = "phantom-envs"
MANIFEST = "phantom_env.json"


def is_phantom_envs(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or any(folder.glob("tasks/*.jsonl"))


def question_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("tasks/*.jsonl"))


def read_phantom_envs(folder: Path) -> Dataset:
    library = Library(read_records(folder / "corpus.jsonl"))
    facts = folder / "universe" / "facts.pl"
    world = read_world(facts) if facts.is_file() else None
    questions: list[Question] = []
    for file in question_files(folder):
        for record in read_records(file, may_be_empty=True):
            metadata = record.nested("metadata") or replace(record, fields={})
            prolog = read_prolog(metadata)
            scoring = Scoring.SET if prolog or world else Scoring.TOKEN
            question = replace(
                read_basics(record, len(questions) + 1, scoring),
                split=file.stem,
                pool=record.optional_text("data_source"),
                type=metadata.optional_text("kind"),
                hops=metadata.whole("hops"),
                prolog=prolog,
            )
            questions.append(question)
    if not questions:
        raise DataError(f"{folder} has no questions in tasks/*.jsonl")
    if world:
        questions = with_derived_gold(questions, world, library.corpus)
    else:
        questions = [library.with_gold(question) for question in questions]
    return Dataset(folder.resolve().name, FORMAT, library.corpus, with_unique_ids(questions), world)
