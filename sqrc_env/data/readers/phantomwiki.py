"""The output of PhantomWiki's `pw-generate`, as single JSON files or as folders of files."""

import re
from dataclasses import replace
from pathlib import Path

from sqrc_env.data.dataset import Corpus, Dataset, Document, Scoring
from sqrc_env.data.ids import unique_ids, with_unique_ids
from sqrc_env.data.readers.own_files import read_basics
from sqrc_env.data.readers.phantom import read_prolog, read_world, with_derived_gold
from sqrc_env.data.record_files import read_records, read_text
from sqrc_env.errors import DataError

FORMAT = "phantomwiki"


def is_phantomwiki(folder: Path) -> bool:
    return (folder / "articles.json").is_file() or (folder / "articles").is_dir()


def question_files(folder: Path) -> list[Path]:
    single = folder / "questions.json"
    return [single] if single.is_file() else sorted(folder.glob("questions/*.json"), key=_by_number)


def read_phantomwiki(folder: Path) -> Dataset:
    world = read_world(folder / "facts.pl")
    corpus = _read_articles(folder)
    records = [
        one for file in question_files(folder) for one in read_records(file, may_be_empty=True)
    ]
    if not records:
        raise DataError(f"{folder} has no questions in questions.json or questions/*.json")
    questions = [
        replace(read_basics(record, number, Scoring.SET), prolog=read_prolog(record))
        for number, record in enumerate(records, 1)
    ]
    unique = with_unique_ids(with_derived_gold(questions, world, corpus))
    return Dataset(folder.resolve().name, FORMAT, corpus, unique, world)


def _by_number(file: Path) -> tuple[int, str]:
    return int(re.sub(r"\D", "", file.stem) or 0), file.name


def _read_articles(folder: Path) -> Corpus:
    if (folder / "articles.json").is_file():
        records = read_records(folder / "articles.json")
        articles = [(record.text("title"), record.text("article")) for record in records]
    else:
        files = sorted(folder.glob("articles/*.txt"), key=lambda file: file.stem)
        articles = [(f.stem, read_text(f)) for f in files if not f.stem.endswith("_facts")]
    ids = unique_ids([title for title, _ in articles])
    return Corpus(Document(key, *article) for key, article in zip(ids, articles, strict=True))
