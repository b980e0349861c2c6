"""`sqrc audit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sqrc_env.cli import options
from sqrc_env.files import check_output_folder, output_folder, write_json
from sqrc_env.report.terminal import say
from sqrc_env.settings import EpisodeSettings, RetrieverSettings


def audit(
    path: options.DatasetPath,
    out: Annotated[Path | None, Option(help="Write the ledger, summary and report here.")] = None,
    corpus: options.CorpusPath = None,
    retriever: options.Retrievers = [RetrieverSettings.name],  # noqa: B006
    top_k: options.TopK = EpisodeSettings.top_k,
    max_turns: options.MaxTurns = EpisodeSettings.max_turns,
    sample: Annotated[int | None, Option(help="Audit a stratified sample of this size.")] = None,
    gold: options.Gold = None,
    paper_sample: options.PaperSample = False,
    query_prefix: options.Prefix = None,
    passage_prefix: options.Prefix = None,
    device: options.Device = None,
    gpu_index: options.GpuIndex = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Certify which questions can be shortcut, guessed or not solved at all."""
    from sqrc_env.certify.audit import audit as run_audit
    from sqrc_env.certify.ledger import write_ledgers
    from sqrc_env.data.reader import read_dataset
    from sqrc_env.report.audit_page import write_audit_page
    from sqrc_env.report.audit_terminal import show_audit

    episode = EpisodeSettings(top_k, max_turns)
    retrievers = [
        RetrieverSettings(name, query_prefix, passage_prefix, device, gpu_index)
        for name in retriever
    ]
    if out:
        check_output_folder(out, overwrite)
    result = run_audit(read_dataset(path, corpus, gold, paper_sample), retrievers, episode, sample)
    show_audit(result)
    if out:
        with output_folder(out, overwrite) as scratch:
            write_ledgers(result.ledgers, scratch / "ledger.parquet")
            write_json(scratch / "summary.json", result.to_json())
            write_audit_page(result, scratch / "report.html")
        say(f"Wrote ledger.parquet, summary.json and report.html to {out}")
