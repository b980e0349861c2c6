"""Writes some of a dataset's questions as a dataset, in the layout its trainer already reads."""

import json
import shutil
from collections.abc import Collection
from pathlib import Path

from sqrc_env.data.dataset import Dataset
from sqrc_env.data.folder import DATASET_FILES, write_dataset
from sqrc_env.data.readers import phantom_envs, phantomwiki
from sqrc_env.data.record_files import read_records, read_text
from sqrc_env.errors import SettingError
from sqrc_env.files import output_folder
from sqrc_env.hashes import file_hash

# For each layout that is kept: its files of questions, and what is copied unchanged.
_LAYOUTS = {
    phantomwiki.FORMAT: (phantomwiki.question_files, ("articles.json", "articles", "facts.pl")),
    phantom_envs.FORMAT: (
        phantom_envs.question_files,
        (phantom_envs.MANIFEST, "corpus.jsonl", "universe"),
    ),
}


def check_export_folder(out: Path, *sources: Path | None) -> None:
    for source in filter(None, sources):
        if out.resolve() == (source if source.is_dir() else source.parent).resolve():
            raise SettingError(f"{out} holds the source {source}, which could be overwritten")


def export_questions(
    dataset: Dataset, source: Path, kept: Collection[str], out: Path, overwrite: bool = False
) -> None:
    """`dataset` is all that was read from `source`, and `kept` holds question ids."""
    if dataset.format not in _LAYOUTS:
        chosen = (question for question in dataset.questions if question.id in kept)
        write_dataset(dataset.with_questions(chosen), out, overwrite)
        return
    question_files, copied = _LAYOUTS[dataset.format]
    # The readers make one question of each record, in the order of the files.
    questions = iter(dataset.questions)
    with output_folder(out, overwrite, DATASET_FILES) as scratch:
        for item in (source / name for name in copied):
            for file in filter(Path.is_file, (item, *item.rglob("*"))):
                shutil.copyfile(file, _twin(file, source, scratch))
        for file in question_files(source):
            records = read_records(file, may_be_empty=True)
            rows = [record.fields for record in records if next(questions).id in kept]
            twin = _twin(file, source, scratch)
            lines = (
                map(json.dumps, rows) if file.suffix == ".jsonl" else [json.dumps(rows, indent=4)]
            )
            twin.write_text("".join(f"{line}\n" for line in lines), "utf-8")
            if (manifest := scratch / phantom_envs.MANIFEST).is_file():
                updated = read_text(manifest).replace(file_hash(file), file_hash(twin))
                manifest.write_text(updated, "utf-8")


def _twin(file: Path, source: Path, scratch: Path) -> Path:
    twin = scratch / file.relative_to(source)
    twin.parent.mkdir(parents=True, exist_ok=True)
    return twin
