"""`sqrc probe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sqrc_env.cli import options
from sqrc_env.errors import SettingError
from sqrc_env.files import check_output_folder, output_folder, write_json
from sqrc_env.report.terminal import say
from sqrc_env.settings import EpisodeSettings, RetrieverSettings


def probe(
    paths: Annotated[list[Path], Argument(help="Benchmarks: a file or a folder each.")],
    out: Annotated[Path | None, Option(help="The folder to write probe.json to.")] = None,
    corpus: options.CorpusPath = None,
    paper_sample: options.PaperSample = False,
    retriever: options.Retrievers = [RetrieverSettings.name],  # noqa: B006
    top_k: options.TopK = EpisodeSettings.top_k,
    query_prefix: options.Prefix = None,
    passage_prefix: options.Prefix = None,
    device: options.Device = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure kappa_probe and the target category shares on real benchmarks."""
    from sqrc_env.data.reader import read_dataset
    from sqrc_env.data.readers.benchmarks import COFCA
    from sqrc_env.report.study_terminal import show_probes
    from sqrc_env.study.probe import FILE_NAME, measure_probes

    episode = EpisodeSettings(top_k)
    retrievers = [
        RetrieverSettings(name, query_prefix, passage_prefix, device) for name in retriever
    ]
    if out:
        check_output_folder(out, overwrite)
    datasets = [read_dataset(path, corpus) for path in paths]
    if paper_sample:
        if all(dataset.format != COFCA for dataset in datasets):
            raise SettingError("--paper-sample is for CofCA, and none of the paths holds it")
        datasets = [
            read_dataset(path, corpus, paper_sample=True) if whole.format == COFCA else whole
            for path, whole in zip(paths, datasets, strict=True)
        ]
    table = measure_probes(datasets, retrievers, episode)
    show_probes(table)
    if out:
        with output_folder(out, overwrite) as scratch:
            write_json(scratch / FILE_NAME, table)
        say(f"Wrote {out / FILE_NAME}. Use it with: sqrc build probe_table={out}")
