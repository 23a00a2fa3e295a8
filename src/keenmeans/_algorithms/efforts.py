"""What one run does at each effort."""

from functools import cached_property

import numpy as np

from .._rows.base import Rows
from .lloyd import Descent, StopRule, lloyd
from .options import Options
from .progress import Reporter
from .seeding import starting_centers


class Run:
    def __init__(self, rows: Rows, options: Options, random: np.random.RandomState) -> None:
        self.rows, self.options, self.random = rows, options, random

    @cached_property
    def stop(self) -> StopRule:
        tol = self.options.tol
        return StopRule(self.options.max_iter, tol and tol * self.rows.variance())

    def __call__(self, reporter: Reporter) -> Descent:
        o = self.options
        centers = starting_centers(self.rows, o.init, o.n_clusters, self.random)
        return lloyd(self.rows, centers, self.stop, o.trim, reporter.watcher("final", self.stop))
