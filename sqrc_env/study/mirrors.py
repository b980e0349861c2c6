"""The two sides of a study's mirror pairs, as datasets that pair row for row."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sqrc_env.cache import cached_json
from sqrc_env.data.dataset import Dataset, Question
from sqrc_env.data.generated import to_question
from sqrc_env.questions.mirrors import MirrorPair, draw_mirrors
from sqrc_env.questions.sampler import Candidate, Sampler
from sqrc_env.retrieval.shared import shared_retriever
from sqrc_env.settings import MIRROR_ARMS
from sqrc_env.study.pools import draw_key, solvable_filter
from sqrc_env.study.sources import Source
from sqrc_env.world.chance import Chance


def mirror_sides(source: Source, size: int, selected: bool) -> dict[str, Dataset]:
    """`selected` keeps only solvable pairs with plain kappa 0 and constraint kappa 1."""
    settings, world, corpus = source.settings.pools, source.world, source.corpus
    assert world is not None
    articles = {document.title: document.id for document in corpus}

    def draw() -> dict[str, Any]:
        sampler, seed = Sampler(world), settings.world.seed
        filled = draw_mirrors(sampler, size, seed, _Sieve(source, articles, selected))
        pairs = Chance("order", "mirrors", seed).shuffled(filled.items)
        sides = {
            name: [
                replace(
                    to_question(pair[side], name), gold_docs=(articles[pair.plain.gold[0]],)
                ).to_row()
                for pair in pairs
            ]
            for side, name in enumerate(MIRROR_ARMS)
        }
        return {**sides, "notices": filled.notices}

    key = [size, sorted(source.held_out_chains), *draw_key(corpus, settings, selected)]
    stored = cached_json("mirrors", key, draw)
    source.notices += [f"mirror pairs: {notice}" for notice in stored["notices"]]
    return {
        name: Dataset(name, "sqrc", corpus, tuple(map(Question.from_row, stored[name])), world)
        for name in MIRROR_ARMS
    }


class _Sieve:
    """The tests a pair must pass, cheapest first, so that as few as possible are encoded."""

    def __init__(self, source: Source, articles: dict[str, str], selected: bool) -> None:
        settings = source.settings.pools
        self._articles = articles
        self._top_k = settings.episode.top_k
        self._retriever = shared_retriever(source.corpus, settings.retriever)
        held_out = source.held_out_chains
        self._tests: list[Callable[[list[MirrorPair]], list[bool]]] = [
            lambda pairs: [_chain(pair.plain) not in held_out for pair in pairs]
        ]
        if selected:
            solvable = solvable_filter(source.corpus, settings)
            self._tests += [
                lambda pairs: solvable([pair.plain for pair in pairs]),
                lambda pairs: self._kappas([pair.constraint for pair in pairs]),
                lambda pairs: [not hit for hit in self._kappas([pair.plain for pair in pairs])],
                lambda pairs: solvable([pair.constraint for pair in pairs]),
            ]

    def __call__(self, pairs: list[MirrorPair]) -> list[bool]:
        left = pairs
        for test in self._tests:
            left = [pair for pair, passed in zip(left, test(left), strict=True) if passed]
        survivors = {pair.plain.text for pair in left}
        return [pair.plain.text in survivors for pair in pairs]

    def _kappas(self, candidates: Sequence[Candidate]) -> list[bool]:
        found = self._retriever.search([candidate.text for candidate in candidates], self._top_k)
        return [
            any(document.id == self._articles[candidate.gold[0]] for document in documents)
            for candidate, documents in zip(candidates, found, strict=True)
        ]


def _chain(candidate: Candidate) -> tuple[str | None, ...]:
    chain = candidate.structure.chains[0]
    return chain.name, *chain.relations
