"""CofCA, with PhantomEnvironments' rules for its unlabelled rows and that paper's sample."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqrc_env.data.cut import cut_to
from sqrc_env.data.dataset import BY_RULE, Scoring
from sqrc_env.data.readers.hotpot import with_context
from sqrc_env.data.readers.own_files import read_basics
from sqrc_env.data.readers.paragraphs import Example
from sqrc_env.data.records import Record
from sqrc_env.errors import SettingError
from sqrc_env.questions.structure import COMPARISON, NON_COMPARISON

_ROWS, _SAMPLE = 900, 500
_HOPS = re.compile(r"(\d{1,3})[ -]?hops?")
_ASKS = r"\b(?:who|what|where|when)\b"
# Each goes on from the first such word of a line alone, which keeps the time linear.
_TWO_ASKS = re.compile(rf"(?m)^(?>.*?{_ASKS})(?>.*?\band\b).*?{_ASKS}")
_ALSO = re.compile(r"(?m)^(?>.*?\b(?:who|what)\b).*?\b(?:and also|who is also|also the)\b")
_COMPARES = re.compile(
    r"\b(?:or|both|same|differ\w*|older|younger|earlier|later|taller|bigger|smaller|longer|shorter)\b"
    r"|(?m:^)(?>.*?\b(?:who|which)\b).*?\b(?:first|last)\b"
)


def read_cofca(record: Record, number: int) -> Example:
    tags = record.texts("type")
    hops = next((int(match[1]) for match in map(_HOPS.fullmatch, tags) if match), None)
    label = next((tag for tag in tags if not _HOPS.fullmatch(tag)), None)
    question = read_basics(record, number, Scoring.TOKEN)
    kind = label or type_by_rule(question.question, record.texts("sub_questions"))
    question = replace(
        question,
        type=kind,
        category=COMPARISON if kind == COMPARISON else NON_COMPARISON,
        category_source=None if label else BY_RULE,
        hops=hops,
    )
    # Many of its titles start with a stray apostrophe.
    return with_context(question, record, clean=lambda title: title.removeprefix("'"))


def type_by_rule(question: str, sub_questions: Sequence[str]) -> str:
    """The first of the four rules that applies."""
    text, subs = question.lower(), [sub.lower() for sub in sub_questions]
    openings = [tuple(sub.split()[:3]) for sub in subs]
    open_alike = len(subs) > 1 and openings[0] == openings[1]
    all_differ = len(set(openings)) == len(openings)
    if _TWO_ASKS.search(text) and all_differ and not re.search(r"\b(or|same)\b", text):
        return "multi_attribute"
    if _ALSO.search(text) or (open_alike and any(re.search(r"\bsame\b", sub) for sub in subs)):
        return "intersection"
    between = re.search(r"\bbetween\b", text) and len(subs) <= 3
    if between or open_alike or any(map(_COMPARES.search, (text, *subs))):
        return COMPARISON
    return "bridge"


def paper_sample(examples: Sequence[Example]) -> list[Example]:
    """`examples` are the rows of the 2-, 3- and 4-hop files, in that order."""
    if len(examples) != _ROWS:
        raise SettingError(
            f"the paper's sample is drawn from all {_ROWS} rows of CofCA, not {len(examples)}: "
            "name the folder that holds its three files"
        )
    return cut_to(examples, _SAMPLE)
