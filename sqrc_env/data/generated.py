"""Datasets made from a generated world."""

import hashlib
import logging
from dataclasses import asdict

from sqrc_env.checks import check_choice, check_whole
from sqrc_env.data.dataset import Corpus, Dataset, Document, Question, Scoring
from sqrc_env.errors import SettingError
from sqrc_env.progress import progress_bar
from sqrc_env.questions.balance import Filled, digest
from sqrc_env.questions.pools import draw_pool
from sqrc_env.questions.prolog_query import write_query
from sqrc_env.questions.sampler import GENERATOR_VERSION, Candidate, Sampler
from sqrc_env.settings import MAX_QUESTIONS, POOLS, WorldSettings
from sqrc_env.world.articles import write_articles
from sqrc_env.world.chance import Chance
from sqrc_env.world.generator import generate_world
from sqrc_env.world.world import World

logger = logging.getLogger(__name__)


def world_corpus(world: World) -> Corpus:
    """One article a person, whose id is the person's name."""
    articles = write_articles(world)
    return Corpus(Document(name, name, articles[name]) for name in world.people)


def to_question(candidate: Candidate, pool: str) -> Question:
    structure = candidate.structure
    return Question(
        # From the text alone, so that a question drawn for two pools is seen to be one.
        id=hashlib.blake2b(candidate.text.encode(), digest_size=8).hexdigest(),
        question=candidate.text,
        answers=candidate.answers,
        gold_docs=candidate.gold,
        scoring=Scoring.SET,
        split=candidate.split,
        pool=pool,
        category=structure.category,
        hops=structure.hops,
        constraints=structure.constraints,
        prolog=write_query(structure),
    )


def pool_questions(filled: Filled[Candidate], pool: str, seed: int) -> list[Question]:
    """Shuffled, so that the head of a file is a fair sample of it."""
    return [to_question(item, pool) for item in Chance("order", pool, seed).shuffled(filled.items)]


def generate_dataset(
    pool: str, questions: int, settings: WorldSettings, avoid_loops: bool = False
) -> Dataset:
    """A world with `questions` questions of one pool, an eleventh of them for validation."""
    check_choice("pool", pool, POOLS)
    check_whole("questions", questions, 1, MAX_QUESTIONS)
    with progress_bar("Growing the world"):
        world = generate_world(settings)
        corpus = world_corpus(world)
    filled = draw_pool(Sampler(world, avoid_loops), pool, questions, settings.seed)
    drawn = pool_questions(filled, pool, settings.seed)
    if len(drawn) < questions:
        raise SettingError(
            f"questions={questions} is more than the {len(drawn):,} balanced {pool} questions that "
            f"a world of {settings.people:,} people gave: ask for fewer, or for more people"
        )
    if filled.notices:
        logger.warning("%s: %s", pool, digest(filled.notices))
    recorded = {
        "pool": pool,
        "questions": questions,
        **asdict(settings),
        "avoid_loops": avoid_loops,
        "generator_version": GENERATOR_VERSION,
    }
    return Dataset(pool, "sqrc", corpus, tuple(drawn), world, recorded)
