"""Sharing K seeds out among groups. Each group offers some, best first, and the best are taken."""

from collections.abc import Callable
from math import ceil, inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows.base import Census, Indices
from .._rows.checks import Floats
from .._rows.survey import MemorySurvey
from .budgets import TwoLevelPlan
from .plusplus import plusplus
from .sampling import COARSENESS, chances_for
from .workshop import Group, Workshop, grouped

_SURPLUS, _SPARE_SEEDS = 1.3, 4  # a group offers so many times its expected share, and so many more
_SEED_SHARE = 0.2  # of the rows; seeding on more would outlast the iterations
_GROWTH = 2.5  # of an offer that was taken whole
# Borders cut through some true clusters, and each piece takes a seed. Where a tenth more seeds
# would still lower the cost by this much, more are taken and the closest are merged afterwards.
# On a smooth plane the drop is 9%.
_OVERSHOOT, _STEEP_DROP, _MOST_OVERSHOOT = 1.1, 0.06, 2.5


class Offer(NamedTuple):
    rows: Indices  # of the whole
    merits: Floats  # never rising
    costs: Floats  # the group's, with each seed and those before it
    is_all: bool  # no further seed would gain


class Seeds(NamedTuple):
    points: Floats  # group after group
    counts: Indices


type Bidder = Callable[[Group, int, np.random.RandomState], Offer]


class _Market:
    def __init__(
        self,
        shop: Workshop,
        groups: list[Group],
        bid: Bidder,
        expected: Floats,
        n_sampled: float = inf,
    ) -> None:
        self._shop, self._groups, self._bid = shop, groups, bid
        self._n_sampled = n_sampled
        self._asked = [ceil(count) + _SPARE_SEEDS for count in expected]
        self._offers: dict[int, Offer] = {}

    def take(self, k: int) -> NDArray[np.intp]:
        """How many of the best k seeds each group has. Every group gets one."""
        wanted = [0 if i in self._offers else count for i, count in enumerate(self._asked)]
        while True:
            if any(wanted):
                found = self._shop.run(self._ask, self._groups, wanted)
                self._offers |= zip(np.flatnonzero(wanted).tolist(), found, strict=True)
            offers = [self._offers[i] for i in range(len(self._groups))]
            lengths = [len(offer.rows) for offer in offers]
            owners = np.repeat(np.arange(len(offers)), lengths)
            best = np.argsort(-np.concatenate([offer.merits for offer in offers]), kind="stable")
            counts = np.bincount(owners[best[: max(k, len(offers))]], minlength=len(offers))
            wanted = [0] * len(offers)
            for i in np.flatnonzero(counts == lengths).tolist():
                if not offers[i].is_all and lengths[i] < k:
                    wanted[i] = self._asked[i] = ceil(_GROWTH * self._asked[i])
            if not any(wanted):
                return counts

    def _ask(self, index: int, random: np.random.RandomState) -> Offer:
        return self._bid(self._groups[index], self._asked[index], random)

    def cost(self, counts: NDArray[np.intp]) -> float:
        """A sampled row that is a seed costs nothing, unlike those that it stands for."""
        cost = sum(self._offers[i].costs[count - 1] for i, count in enumerate(counts))
        return cost / max(1 - counts.sum() / self._n_sampled, 1 / self._n_sampled)

    def take_enough(self, k: int) -> NDArray[np.intp]:
        """As `take`, and more for as long as the cost falls steeply."""
        counts, size = self.take(k), k
        while size < _MOST_OVERSHOOT * k:
            size = ceil(size * _OVERSHOOT)
            more = self.take(size)
            if not self.cost(more) < (1 - _STEEP_DROP) * self.cost(counts):
                break
            counts = more
        return counts

    def seeds(self, counts: Indices) -> Seeds:
        rows, chosen = self._shop.rows, [self._offers[i].rows[:n] for i, n in enumerate(counts)]
        points = rows.take(np.concatenate(chosen))
        return Seeds(rows.as_centers(points) if rows.spherical else points, counts)


def seeds_by_error(
    shop: Workshop,
    groups: list[Group],
    k: int,
    plan: TwoLevelPlan,
    survey: MemorySurvey,
    census: Census,
) -> Seeds:
    """K seeds that lower the SSE most, or more if the closest should be merged later."""
    rows = shop.rows
    errors = np.bincount(survey.labels, rows.weighted(survey.distances))
    errors = errors[census.weights[: len(errors)] > 0]
    # A few far rows can make up the error, so the rows have a say in the first guess.
    guess = np.sqrt(errors / (errors.sum() or 1) * [len(group.members) for group in groups])
    expected = _SURPLUS * k * guess / (guess.sum() or 1)

    def bid(group: Group, count: int, random: np.random.RandomState) -> Offer:
        most = min(count, len(group.members))
        chosen, costs = plusplus(group.open(rows), most, random, plan.trials)
        length = min(int(np.count_nonzero(costs)) + 1, len(costs))
        chosen, costs = chosen[:length], costs[:length]
        chosen = group.members[chosen] if group.is_copied else chosen
        return Offer(chosen, _merits(costs), costs, length < count or not costs[-1])

    market = None
    least, most = (count * k for count in plan.seed_rows)
    size = max(least, min(most, int(_SEED_SHARE * rows.n_present())))
    if size < rows.n_present() / 2:
        some = survey.pick(chances_for(census, size, shop.random))
        samples = grouped(rows, survey.labels, some)
        if len(samples) == len(groups):
            market = _Market(shop, samples, bid, expected, len(some[0]))
            counts = market.take_enough(k)
            # If the cost fell far or steeply, the heads were too coarse to tell which rows matter.
            if counts.sum() > k or COARSENESS * market.cost(counts) < errors.sum():
                market = None
    if market is None:
        market = _Market(shop, groups, bid, expected)
        counts = market.take_enough(k)
    shop.steps.next()
    return market.seeds(counts)


def _merits(costs: Floats) -> Floats:
    """The cost for each seed so far, a steadier guide than a seed's own gain. On smooth data it is
    equal across groups in the best share-out (Gersho 1979), and it stays high for as long as a far
    cluster is uncovered.
    """
    return np.append(inf, costs[:-1] / np.arange(1, len(costs)))


def seeds_by_rows(shop: Workshop, groups: list[Group], k: int) -> Seeds:
    """K distinct rows drawn by weight, each group's number in step with its weight."""
    weights = np.array([group.weight() for group in groups])

    def bid(group: Group, count: int, random: np.random.RandomState) -> Offer:
        # Successive draws by weight, without replacement (Efraimidis and Spirakis 2006).
        size = len(group.members)
        keys = random.standard_exponential(size)
        keys = keys if group.weights is None else keys / group.weights
        last = min(count, size) - 1
        order = np.flatnonzero(keys <= np.partition(keys, last)[last])
        chosen = group.members[order[np.argsort(keys[order], kind="stable")]]
        points = shop.rows.take(chosen) + 0.0  # no negative zero
        backwards = points.view(f"V{points[0].nbytes}")[::-1, 0].tolist()
        places = dict(zip(backwards, reversed(range(len(points))), strict=True))
        firsts = np.sort(list(places.values()))
        # A repeated row uses up a draw: rows that no centre can part ask for no more centres.
        merits = np.append(inf, group.weight() / (firsts[1:] + 0.5))
        return Offer(chosen[firsts], merits, np.zeros(len(firsts)), count >= size)

    market = _Market(shop, groups, bid, _OVERSHOOT * k * weights / weights.sum())
    counts = market.take(k)
    shop.steps.next()
    return market.seeds(counts)
