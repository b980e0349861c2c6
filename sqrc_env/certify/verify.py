"""Checks a dataset's stated answers against SWI-Prolog."""

from typing import NamedTuple

from sqrc_env.data.dataset import Dataset, Question
from sqrc_env.errors import DataError
from sqrc_env.questions.prolog_engine import Claim, claim_clause, refuted
from sqrc_env.questions.prolog_query import read_goals


class Failure(NamedTuple):
    question: Question
    problem: str


def verify(dataset: Dataset) -> list[Failure]:
    """The questions whose answers are not what their query gives, or whose query cannot be run."""
    if dataset.world is None:
        raise DataError(
            f"{dataset.name} has no facts.pl, so there is nothing to derive answers from"
        )
    problems: dict[int, str] = {}
    clauses = []
    for number, question in enumerate(dataset.questions):
        try:
            if question.prolog is None:
                raise DataError("it has no Prolog query")
            goals, answer = read_goals(question.prolog, question.question)
            clauses.append(claim_clause(number, Claim(goals, answer, question.answers)))
        except DataError as error:
            problems[number] = f"not run: {error}"
    for number, derived in refuted(dataset.world, clauses).items():
        stated = sorted(dataset.questions[number].answers)
        problems[number] = f"the dataset says {stated}, Prolog derives {derived}"
    return [Failure(dataset.questions[number], problems[number]) for number in sorted(problems)]
