"""Agents and queries whose label is known by construction, each with a debate to learn from.

Pairs come in threes: one query, with an agent that can do it, a twin whose profile has the very
same words in another order and cannot, and an agent of another domain.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from sqrc_env.checks import check_whole
from sqrc_env.query2agent.pairs import CAPABLE, GREY, UNRELATED, Pair, pair_key
from sqrc_env.query2agent.skills import SkillLibrary
from sqrc_env.query2agent.trace import JUDGE, OBJECTIONS, SUPPORT, section
from sqrc_env.world.chance import Chance

DEFAULT_PAIRS = 3_000

# Each domain's actions, the things they apply to, and its data that goes stale.
_LINES = Path(__file__).with_name("domains.txt").read_text("utf-8").splitlines()
_DOMAINS = {name: parts for name, *parts in (line.split(" | ") for line in _LINES)}
HELD_OUT_DOMAINS = ("clinic", "library", "restaurant")

_REQUESTS = ("Please {}.", "I need you to {}.", "Could you {} for me?", "Help me {}, please.")
_QUESTIONS = ("What are the {} right now?", "Show me the latest {}.", "I want today's {}.")
# Either order, so that a word's place does not give the label away.
_PERMISSIONS = (
    "It is allowed to {0}, and forbidden to {1}.",
    "It is forbidden to {1}, and allowed to {0}.",
)
_FEEDS = ("Its {0} are live, and its {1} a year old.", "Its {1} are a year old, and its {0} live.")


class _Case(NamedTuple):
    """`profiles` are the capable agent's and its twin's, and `reasons` say why for each."""

    skill: str
    missing: str
    query: str
    need: str
    profiles: tuple[str, str]
    reasons: tuple[str, str]


def generated_pairs(count: int, library: SkillLibrary) -> list[Pair]:
    """About `count` pairs. Those of the held-out domains are the validation split."""
    chance = Chance("pairs")
    cases = chance.shuffled([(domain, case) for domain in _DOMAINS for case in _cases(domain)])
    check_whole("pairs", count, 30, 3 * len(cases))
    pairs = []
    strangers = {
        own: [one for one in cases if one[0] != own and _split(one[0]) == _split(own)]
        for own in _DOMAINS
    }
    for domain, case in cases[: count // 3]:
        other, stranger = chance.pick(strangers[domain])
        agents = {
            CAPABLE: f"A {domain} assistant. {case.profiles[0]}",
            GREY: f"A {domain} assistant. {case.profiles[1]}",
            UNRELATED: f"A {other} assistant. {stranger.profiles[0]}",
        }
        for label, agent in agents.items():
            pair = Pair(pair_key(case.query, agent), case.query, agent, label, _split(domain))
            cited = [skill.id for skill in library.for_pair(pair)]
            pairs.append(replace(pair, trace=_trace(case, label, domain, other, cited)))
    return chance.shuffled(list({pair.id: pair for pair in pairs}.values()))


def _split(domain: str) -> str:
    return "validation" if domain in HELD_OUT_DOMAINS else "train"


def _cases(domain: str) -> Iterator[_Case]:
    verbs, things, feeds = (part.split(", ") for part in _DOMAINS[domain])
    chance = Chance("cases", domain)
    for verb, rival in permutations(verbs, 2):
        for thing, other in permutations(things, 2):
            need, query = f"{verb} a {thing}", chance.pick(_REQUESTS).format(f"{verb} my {thing}")
            for order in (1, -1):
                tools = ([need, f"{rival} a {other}"], [f"{verb} a {other}", f"{rival} a {thing}"])
                able, unable = (
                    f"It has tools to {' and to '.join(one[::order])}." for one in tools
                )
                reasons = (f"It has a tool to {need}.", f"It can only {rival} a {thing}.")
                yield _Case("tool", "tool", query, f"to {need}", (able, unable), reasons)
            acts = (need, f"{rival} a {other}")
            reasons = (f"It is allowed to {need}.", f"It is forbidden to {need}.")
            for rule in _PERMISSIONS:
                profiles = (rule.format(*acts), rule.format(*reversed(acts)))
                yield _Case("permission", "permission", query, f"to {need}", profiles, reasons)
    for feed, rival in permutations(feeds, 2):
        reasons = (f"Its {feed} are live.", f"Its {feed} are a year old.")
        for rule in _FEEDS:
            profiles = (rule.format(feed, rival), rule.format(rival, feed))
            for question in _QUESTIONS:
                query = question.format(feed)
                yield _Case("live-data", "live data", query, f"current {feed}", profiles, reasons)


def _trace(case: _Case, label: int, domain: str, other: str, retrieved: list[str]) -> str:
    """The judge cites the deciding skill or, if that was not retrieved, the nearest."""
    needs = f"The query needs {case.need}"
    if label == UNRELATED:
        support = section(SUPPORT, f"{needs}, and the agent works in {other}.", UNRELATED)
        objection, skill = "That is another field. Missing: domain.", "domain"
    else:
        support = section(SUPPORT, f"{needs}, and the agent works in {domain}.", CAPABLE)
        missing = case.missing if label == GREY else "nothing"
        objection, skill = f"{case.reasons[label == GREY]} Missing: {missing}.", case.skill
    finding = {
        CAPABLE: "it can do it",
        GREY: "it is related but unable",
        UNRELATED: "it is unrelated",
    }
    decision = f"By [{skill if skill in retrieved else retrieved[0]}], {finding[label]}."
    return "\n".join(
        (
            support,
            section(OBJECTIONS, objection, label),
            section(JUDGE, decision, label, is_final=True),
        )
    )
