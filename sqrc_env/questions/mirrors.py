"""Mirror pairs: one chain asked plainly, and with a filter on the person whose article is gold."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from sqrc_env.questions.balance import Cell, Filled, Slot, fill, spread
from sqrc_env.questions.evaluator import evaluate
from sqrc_env.questions.sampler import Candidate, Sampler, revisits
from sqrc_env.questions.streams import Streams
from sqrc_env.questions.structure import NON_COMPARISON, Chain, Structure
from sqrc_env.world.chance import Chance

_CELLS = [Cell(NON_COMPARISON, hops) for hops in range(2, 6)]
# The filter is the first two of these that the question does not ask for.
_FILTER_ATTRIBUTES = ("job", "hobby", "dob")


class MirrorPair(NamedTuple):
    plain: Candidate
    constraint: Candidate


def draw_mirrors(
    sampler: Sampler,
    total: int,
    seed: int,
    accept: Callable[[list[MirrorPair]], Sequence[bool]] | None = None,
) -> Filled[MirrorPair]:
    """`total` pairs of the training split, even over hops among those that `accept` passes."""

    def draw(chance: Chance, cell: Cell) -> tuple[MirrorPair, Hashable, Slot] | None:
        pair = _mirror_pair(sampler, chance, cell.hops)
        return pair and (pair, pair.plain.text, Slot(cell, "train"))

    slots = (Slot(cell, "train") for cell in _CELLS)
    quotas = dict(zip(slots, spread(total, len(_CELLS)), strict=True))
    return fill(quotas, Streams(f"mirrors/{seed}", draw).take, accept, "Drawing mirror pairs")


def _mirror_pair(sampler: Sampler, chance: Chance, hops: int) -> MirrorPair | None:
    walk, target = sampler.walk(chance, hops), sampler.target(chance)
    if walk is None or len(set(walk[0])) <= hops:
        return None
    chain, world = Chain(walk[0][0], walk[1]), sampler.world
    structure = Structure("attribute" if target else "who", (chain,), target)
    resolution = evaluate(world, structure)
    if len(resolution.gold) != 1 or revisits(resolution.levels[0]):
        return None
    plain = sampler.candidate(structure, resolution)
    if plain is None or plain.split != "train":
        return None
    attributes = [name for name in _FILTER_ATTRIBUTES if name != target][:2]
    constraints = sampler.describe(plain.gold[0], hops if target else hops - 1, attributes)
    first, second = (set(world.having(item.attribute, item.value)) for item in constraints)
    # Rare means that nobody else has both. The filter then removes only dead ends, so the
    # answers and the gold document stay as they were.
    if len(first & second) > 1:
        return None
    filtered = structure._replace(chains=(chain._replace(constraints=constraints),))
    constrained = sampler.candidate(filtered, evaluate(world, filtered))
    return constrained and MirrorPair(plain, constrained)
