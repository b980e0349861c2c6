"""Verdicts in the terminal and as a page."""

from collections.abc import Sequence
from pathlib import Path

from sqrc_env.checks import dotted
from sqrc_env.report.pages import write_page
from sqrc_env.report.terminal import say, show_table
from sqrc_env.study.predictions import Judgement
from sqrc_env.study.suite import SUITE
from sqrc_env.study.verdict import CohortVerdict

_HEADINGS = ("", "outcome", "measure", "figure [95%]", "needs", "by seed")


def show_verdicts(verdicts: Sequence[CohortVerdict]) -> None:
    for verdict in verdicts:
        say(verdict.heading, "bold")
        for sentence in _context(verdict, verdicts):
            say(sentence)
        show_table(_HEADINGS, _rows(verdict))
        for sentence in _remarks(verdict):
            say(sentence)
        if verdict.f1:
            show_table(*_scores(verdict))


def write_verdict_page(verdicts: Sequence[CohortVerdict], path: Path) -> None:
    sections = [
        {
            "verdict": verdict,
            "context": _context(verdict, verdicts),
            "predictions": (_HEADINGS, _rows(verdict)),
            "remarks": _remarks(verdict),
            "scores": _scores(verdict),
            "settings": _settings(verdict),
        }
        for verdict in verdicts
    ]
    finding = [
        f"{one.heading}: {'; '.join(f'{n} {judged}' for n, judged in one.predictions.items())}."
        for one in verdicts
    ]
    write_page("verdict.html", path, finding=finding, sections=sections)


def _settings(verdict: CohortVerdict) -> dict[str, object]:
    return dict(dotted({"training": verdict.recipe, "evaluation": verdict.evaluation}))


def _context(verdict: CohortVerdict, everyone: Sequence[CohortVerdict]) -> list[str]:
    own = _settings(verdict)
    twins = [
        _settings(one)
        for one in everyone
        if (one.study, one.model) == (verdict.study, verdict.model)
    ]
    apart = [f"{n}={v!r:.60}" for n, v in own.items() if any(one.get(n, v) != v for one in twins)]
    sentences = [f"It is exploratory since {', and '.join(verdict.exploratory)}"] * bool(
        verdict.exploratory
    )
    sentences += [f"Judged apart from the others for {', '.join(apart[:6])}"] * bool(apart)
    return [f"{sentence}." for sentence in sentences + verdict.notes]


def _rows(verdict: CohortVerdict) -> list[list[str]]:
    rows = []
    for name, judged in verdict.predictions.items():
        for number, cells in enumerate(_clause_cells(judged) or [[judged.claim, "", "", ""]]):
            rows.append(["", "", *cells] if number else [name, str(judged), *cells])
    return rows


def _clause_cells(judged: Judgement) -> list[list[str]]:
    cells = []
    for clause in judged.clauses:
        seeds = clause.figure.by_seed.items() if clause.figure else ()
        spread = ", ".join(f"{seed}: {value:+.2f}" for seed, value in seeds)
        cells.append([clause.what, str(clause.figure or "NA"), clause.needs, spread])
    return cells


def _remarks(verdict: CohortVerdict) -> list[str]:
    remarks = []
    for name, judged in verdict.predictions.items():
        remarks += [f"{name}: {judged.note}."] * bool(judged.note)
        remarks += [f"{name} is missing {'; '.join(judged.missing)}."] * bool(judged.missing)
    return remarks


def _scores(verdict: CohortVerdict) -> tuple[list[str], list[list[str]]]:
    names = [name for name in SUITE if any(name in scores for scores in verdict.f1.values())]
    rows = [
        [arm, *(f"{scores[name]:.1f}" if name in scores else "NA" for name in names)]
        for arm, scores in verdict.f1.items()
    ]
    return ["F1", *(f"{name} (n={verdict.questions.get(name, 0):,})" for name in names)], rows
