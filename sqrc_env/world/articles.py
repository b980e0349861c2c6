"""Writes a person's article, and reads such sentences back."""

import re

from sqrc_env.world.relations import ARTICLE_ATTRIBUTES, ARTICLE_RELATIONS, GENDERED, plural
from sqrc_env.world.world import World

# What each article says about its person: predicate -> names, or one attribute value.
Statements = dict[str, dict[str, tuple[str, ...]]]

_PREDICATES = {
    **{word: name for name in ARTICLE_RELATIONS for word in (name, plural(name))},
    **{label: name for name, label in ARTICLE_ATTRIBUTES.items()},
}
_SENTENCE = re.compile(
    rf"^The ({'|'.join(_PREDICATES)}) of (.+?) (?:is|are) (.+)\.\s*$", re.MULTILINE
)


def write_articles(world: World) -> dict[str, str]:
    """Each person's article: the name on one line, then a sentence a fact."""
    genders = world.attributes["gender"]
    relations = [
        (name, plural(name), world.lookup(kin), gender)
        for name in ARTICLE_RELATIONS
        for kin, gender in [GENDERED.get(name, (name, None))]
    ]
    attributes = [(label, world.attributes[name]) for name, label in ARTICLE_ATTRIBUTES.items()]
    articles = {}
    # In the order of making, in which a family's facts lie together in memory. Genders are told
    # apart here, since the world's own lookups would keep eight more lists a person.
    for person in genders:
        lines = [person]
        for one, many, kin_of, gender in relations:
            relatives = kin_of(person)
            if relatives and gender:
                relatives = [name for name in relatives if genders[name] == gender]
            if relatives:
                noun, verb = (one, "is") if len(relatives) == 1 else (many, "are")
                lines.append(f"The {noun} of {person} {verb} {', '.join(relatives)}.")
        lines += [f"The {label} of {person} is {values[person]}." for label, values in attributes]
        articles[person] = "\n".join(lines)
    return articles


def read_articles(text: str) -> Statements:
    """What the articles in `text`, ours or PhantomWiki's, say about their people."""
    statements: Statements = {}
    for noun, person, stated in _SENTENCE.findall(text):
        predicate = _PREDICATES[noun]
        values = (stated,) if predicate in ARTICLE_ATTRIBUTES else tuple(stated.split(", "))
        statements.setdefault(person, {})[predicate] = values
    return statements
