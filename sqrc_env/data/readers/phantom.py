"""Questions that come with a Prolog query: their structure and gold documents follow from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqrc_env.data import na
from sqrc_env.data.dataset import Corpus, Question
from sqrc_env.data.record_files import read_text
from sqrc_env.data.records import Record
from sqrc_env.questions.evaluator import evaluate
from sqrc_env.questions.prolog_facts import read_facts
from sqrc_env.questions.prolog_query import PrologQuery
from sqrc_env.settings import MAX_HOPS
from sqrc_env.world.world import World


def read_world(path: Path) -> World:
    return read_facts(read_text(path), str(path))


def read_prolog(record: Record) -> PrologQuery | None:
    prolog = record.nested("prolog")
    if prolog is None:
        return None
    goals = tuple(prolog.as_text("query", goal) for goal in prolog.items("query"))
    # A phantom-envs comparison needs no answer variable: its wording picks the winner.
    return PrologQuery(goals, prolog.optional_text("answer") or "_")


def described(question: Question) -> Question:
    """The question with the category, hops and constraints that its query shows."""
    structure = question.structure
    if structure is None:
        return question
    return replace(
        question,
        category=structure.category,
        type=question.type or structure.kind,
        hops=structure.hops,
        constraints=structure.constraints,
    )


def with_derived_gold(
    questions: Sequence[Question], world: World, corpus: Corpus
) -> list[Question]:
    """Articles are found by their titles. Gold that cannot be derived is NA, with the reason."""
    uses = Counter(document.title for document in corpus)
    articles = {document.title: document.id for document in corpus if uses[document.title] == 1}

    def derived(question: Question) -> Question:
        if question.structure is None:
            return replace(question, na_reason=f"{na.NO_CHAIN} of up to {MAX_HOPS} hops")
        answers, gold, _ = evaluate(world, question.structure)
        if set(answers) != set(question.answers):
            reason = na.WRONG_ANSWERS
        elif not all(person in articles for person in gold):
            reason = na.NO_ARTICLE
        else:
            return replace(described(question), gold_docs=tuple(map(articles.__getitem__, gold)))
        return replace(described(question), na_reason=reason)

    return [derived(question) for question in questions]
