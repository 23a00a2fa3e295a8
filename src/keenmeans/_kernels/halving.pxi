# Bisecting k-means: growing a tree by splitting clusters in two.
#
# A cluster is a run of `order`. Its split follows from its rows and its own seed, so threads may
# split clusters before their turn, and that changes no bit.

from heapq import heappop, heappush

include "sketch.pxi"
include "tree.pxi"

cdef enum:
    FORK_ROWS = 32  # in a task of the exact pass
    LEAVES_A_THREAD = 8  # split at a time, to even out their sizes; not tuned

cdef double EARLY_SCORE = 0.5  # a leaf with this share of the top score is split early; not tuned
cdef double UNHEARD_CYCLES = 2e8  # a longer proposal runs alone, so that it can hear Ctrl-C

cdef enum Stage:
    # Of a split. If a half gets no weight, the centres go on a row and on the row farthest from it.
    PROPOSED
    ON_ONE_ROW
    ON_TWO_ROWS
    PARTED
    INDIVISIBLE

cdef enum HalvingStep:
    PROPOSING
    MEASURING
    PARTING


cdef struct Branch:
    Py_ssize_t start, count
    double weight, error  # the error is about `center`
    const double* center
    uint64_t seed


cdef struct Fork:
    Branch whole
    Branch halves[2]
    double* pair
    Norm norms[2]
    Stage stage


@cython.final
cdef class Twig:
    """A leaf of the growing tree. It has a `pair` of centres once its split has been tried."""

    cdef Fork fork
    cdef object pair
    cdef Py_ssize_t entry  # of the tree's targets that leads here, or -1


@cython.final
cdef class TreeGrower(Job):
    """`propose(members, variance)`, if given, returns a cluster's two centres instead of `plan`.

    `gaps` has each row's squared distance to `center`, and is used up. Copies take `room` bytes.
    """

    cdef Data data
    cdef Table* table
    cdef HalvingPlan plan
    cdef object propose, members
    cdef Py_ssize_t[::1] order
    cdef double[::1] gaps  # in that order, as are the next three
    cdef Py_ssize_t* spare_order
    cdef double* spare_gaps
    cdef uint8_t* sides
    cdef const double[::1] center
    cdef Sketch** sketches
    cdef int n_sketches
    cdef char* copies
    cdef Py_ssize_t room, share_of_room, most_forks, n_forks
    cdef Fork** forks
    cdef HalvingStep step

    def __init__(self, Data data, center, gaps, HalvingPlan plan, Py_ssize_t room, propose):
        cdef Py_ssize_t n = data.table.n_rows, width = round_up(data.table.n_columns, PARTIAL_SUMS)
        self.data, self.table, self.plan, self.propose = data, &data.table, plan, propose
        self.center, self.gaps = center, gaps
        self.order = self.members = np.arange(n, dtype=np.intp)
        self.spare_order = <Py_ssize_t*>self.reserve(17 * n)
        self.spare_gaps = <double*>(self.spare_order + n)
        self.sides = <uint8_t*>(self.spare_gaps + n)
        self.most_forks = 1
        if propose is None and data.n_threads > 1:
            self.most_forks = LEAVES_A_THREAD * data.n_threads
        self.forks = <Fork**>self.reserve(8 * (self.most_forks + data.n_threads))
        self.sketches = <Sketch**>(self.forks + self.most_forks)
        if propose is None and not data.table.starts:
            n = min(n, data.n_threads * (<Py_ssize_t>sample_size(&plan, n) + 1))
            self.room = min(room, 4 * width * n)
            self.copies = <char*>self.reserve(self.room)

    def grow(self, Py_ssize_t k, bint by_size, double weight, double error, uint64_t seed):
        """Split the leaf with the most rows, or the largest error, until there are k.

        Return each fork's two centres, the tree's targets, and the rows' labels.
        """
        cdef Twig twig = Twig(), half
        cdef Branch branch = Branch(0, self.table.n_rows, weight, error, &self.center[0], seed)
        cdef list heap = [], whole = [], pairs = [], targets = []
        cdef int side
        twig.fork.whole, twig.entry = branch, -1
        heap.append((0.0, 0, twig))
        while heap and len(pairs) < k - 1:
            if (<Twig>heap[0][2]).pair is None:
                self.split_top(heap, k - 1 - len(pairs))
            item = heappop(heap)
            twig = item[2]
            if twig.fork.stage == INDIVISIBLE:
                whole.append(item)
                twig.pair = None
                continue
            if twig.entry >= 0:
                targets[twig.entry] = len(targets)
            pairs.append(twig.pair)
            for side in range(2):
                half = Twig()
                half.fork.whole = branch = twig.fork.halves[side]
                half.entry = len(targets)
                targets.append(0)
                item = (-(branch.count if by_size else branch.error), branch.start, half)
                if branch.count > 1 and branch.error > 0:
                    heappush(heap, item)
                else:
                    whole.append(item)
        labels = self.number_leaves(sorted([item[1:] for item in heap + whole]), targets)
        return pairs, targets, labels

    cdef number_leaves(self, list leaves, list targets):
        labels = empty(self.table.n_rows, "i4")
        cdef int32_t[::1] out = labels
        cdef Py_ssize_t label, at
        cdef Twig twig
        for label in range(len(leaves)):
            twig = leaves[label][1]
            if twig.entry >= 0:
                targets[twig.entry] = ~label
            with nogil:
                for at in range(twig.fork.whole.count):
                    out[self.order[twig.fork.whole.start + at]] = label
        return labels

    cdef int split_top(self, list heap, Py_ssize_t n_wanted) except -1:
        """Split the top leaf, and with it those that will probably follow."""
        cdef list top = [heappop(heap)]
        cdef Py_ssize_t i, n_left, most = min(self.most_forks, n_wanted)
        cdef double cycles = 0
        cdef Twig twig
        cdef Fork* fork
        while heap and len(top) < most and heap[0][0] <= EARLY_SCORE * top[0][0]:
            top.append(heappop(heap))
        self.n_forks = 0
        for item in top:
            heappush(heap, item)
            twig = item[2]
            if twig.pair is not None:
                continue
            fork = self.forks[self.n_forks] = &twig.fork
            self.n_forks += 1
            if self.propose is None:
                twig.pair = empty((2, self.table.n_columns))
            else:
                twig.pair = self.propose(
                    self.members[fork.whole.start:fork.whole.start + fork.whole.count],
                    fork.whole.error / fork.whole.weight,
                )
            fork.pair = <double*>address_of(twig.pair)
            if self.propose is not None:
                self.take_note(fork)
            cycles += self.proposal_cycles(fork)
        if self.propose is None:
            self.propose_all(cycles)
        while self.n_forks:
            self.part_all()
            n_left = 0
            for i in range(self.n_forks):
                self.forks[n_left] = self.forks[i]
                n_left += self.forks[i].stage < PARTED
            self.n_forks = n_left
        return 0

    cdef double proposal_cycles(self, const Fork* fork) noexcept:
        cdef const HalvingPlan* plan = &self.plan
        cdef Py_ssize_t count = fork.whole.count
        cdef double sample = min(sample_size(plan, count), count)
        cdef double visits = min(plan.most_iterations * sample, plan.final_passes * count)
        visits += plan.starts * plan.heat_iterations * min(heat_size(plan, count), count)
        return 5.0 * count + 20.0 * self.table.n_columns + visits * self.data.row_cycles

    cdef int propose_all(self, double cycles) except -1:
        cdef bint alone = cycles > UNHEARD_CYCLES * self.n_forks
        cdef Py_ssize_t i
        self.step = PROPOSING
        self.n_threads = 1 if alone else min(self.data.n_threads, self.n_forks)
        self.share_of_room = self.room // self.n_threads // 64 * 64
        while self.n_sketches < self.n_threads:
            self.sketches[self.n_sketches] = <Sketch*>self.reserve(sizeof(Sketch))
            reserve_sketch(self.sketches[self.n_sketches], self, self.table, &self.plan)
            self.n_sketches += 1
        self.sketches[0].listener = <void*>self if alone else NULL
        self.sketches[0].sweep_cycles = self.data.row_cycles
        if not alone:
            return self.dispatch(self.n_forks, cycles)
        with nogil:
            for i in range(self.n_forks):
                self.propose_pair(self.forks[i], 0)
        return 0

    cdef int part_all(self) except -1:
        cdef Py_ssize_t i, n_rows = 0, n_tasks = 0
        for i in range(self.n_forks):
            n_rows += self.forks[i].whole.count
            n_tasks += ceil_div(self.forks[i].whole.count, FORK_ROWS)
        self.step, self.n_threads = MEASURING, self.data.n_threads
        self.dispatch(n_tasks, 2 * n_rows * self.data.row_cycles)
        self.step = PARTING
        return self.dispatch(self.n_forks, 5.0 * n_rows)

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t i, count
        if self.step == MEASURING:
            first, last = first * FORK_ROWS, last * FORK_ROWS
            for i in range(self.n_forks):
                count = self.forks[i].whole.count
                self.measure(self.forks[i], max(first, 0), min(last, count))
                first, last = first - round_up(count, FORK_ROWS), last - round_up(count, FORK_ROWS)
            return
        for i in range(first, last):
            if self.step == PARTING:
                self.part(self.forks[i])
            else:
                self.propose_pair(self.forks[i], thread)  # cannot fail without a listener

    cdef int propose_pair(self, Fork* fork, int thread) except -1 nogil:
        cdef Sketch* sketch = self.sketches[thread]
        cdef Picks* sample = &sketch.sample
        cdef Branch whole = fork.whole
        cdef const Py_ssize_t* rows = &self.order[whole.start]
        cdef const double* gaps = &self.gaps[whole.start]
        cdef Py_ssize_t i
        cdef double longest = 0
        pick_rows(
            sample, rows, self.table.weights, gaps, whole.count, whole.weight, whole.error,
            sample_size(&self.plan, whole.count), &fork.whole.seed,
        )
        for i in range(sample.count):
            sketch.gaps[i], sample.places[i] = gaps[sample.places[i]], rows[sample.places[i]]
            longest = max(longest, sketch.gaps[i])
        if sample.count < 2 or not weighted_sum(sample.weights, NULL, sample.count) > 1e-100:
            self.put_on_one_row(fork)
            return 0
        sketch.center = whole.center
        sketch.copies = <float*>(self.copies + thread * self.share_of_room)
        load_sketch(sketch, sqrt(longest), self.share_of_room)
        halve_sketch(sketch, &self.plan, whole.count, whole.error / whole.weight, &fork.whole.seed)
        read_sketch(sketch, 0, fork.pair)
        read_sketch(sketch, 1, fork.pair + self.table.n_columns)
        self.take_note(fork)
        return 0

    cdef void take_note(self, Fork* fork) noexcept nogil:
        cdef Py_ssize_t side, d = self.table.n_columns
        if self.table.starts:
            for side in range(2):
                fork.norms[side] = norm_of(fork.pair + side * d, d)

    cdef void measure(self, Fork* fork, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        if self.table.starts or self.table.scales or self.table.kind < FLOAT:
            self.measure_in(self.table, fork, first, last)
        elif self.table.kind == FLOAT:
            self.measure_kind(FLOAT, fork, first, last)
        else:
            self.measure_kind(DOUBLE, fork, first, last)

    cdef inline void measure_kind(
        self, Kind kind, Fork* fork, Py_ssize_t first, Py_ssize_t last
    ) noexcept nogil:
        """Compiled apart for few columns, where finding the way costs more than the sums."""
        cdef Py_ssize_t d = self.table.n_columns
        if d == 2:
            self.measure_shape(kind, 2, fork, first, last)
        elif d == 3:
            self.measure_shape(kind, 3, fork, first, last)
        elif d == 4:
            self.measure_shape(kind, 4, fork, first, last)
        else:
            self.measure_shape(kind, d, fork, first, last)

    cdef inline void measure_shape(
        self, Kind kind, Py_ssize_t d, Fork* fork, Py_ssize_t first, Py_ssize_t last
    ) noexcept nogil:
        cdef Table known = self.table[0]  # its values were checked at the root
        known.kind, known.n_columns, known.starts, known.scales = kind, d, NULL, NULL
        self.measure_in(&known, fork, first, last)

    cdef inline void measure_in(
        self, Table* table, Fork* fork, Py_ssize_t first, Py_ssize_t last
    ) noexcept nogil:
        cdef Points pair = Points(fork.pair, 2, &fork.norms[0])
        cdef Py_ssize_t at, start = fork.whole.start
        cdef const Py_ssize_t* rows = &self.order[start]
        cdef double* gaps = &self.gaps[start]
        cdef uint8_t* sides = self.sides + start
        for at in range(first, last):
            if at + ROW_LOOKAHEAD < last:
                prefetch_row(table, rows[at + ROW_LOOKAHEAD])
            sides[at] = nearer_half(table, rows[at], &pair, 0, gaps + at)

    cdef void part(self, Fork* fork) noexcept nogil:
        """Move the rows of the second half behind the first, each in the order they had."""
        cdef Py_ssize_t at, row, start = fork.whole.start, count = fork.whole.count
        cdef Py_ssize_t left = start, right = start
        cdef Py_ssize_t* order = &self.order[0]
        cdef Py_ssize_t* spare_order = self.spare_order
        cdef double* gaps = &self.gaps[0]
        cdef double* spare_gaps = self.spare_gaps
        cdef const uint8_t* sides = self.sides
        cdef double gap
        for at in range(start, start + count):
            row, gap = order[at], gaps[at]
            order[left], gaps[left], spare_order[right], spare_gaps[right] = row, gap, row, gap
            left, right = left + 1 - sides[at], right + sides[at]
        memcpy(order + left, spare_order + start, 8 * (right - start))
        memcpy(gaps + left, spare_gaps + start, 8 * (right - start))
        self.describe_half(fork, 0, start, left - start)
        self.describe_half(fork, 1, left, right - start)
        if fork.halves[0].weight > 0 and fork.halves[1].weight > 0:
            fork.stage = PARTED
        elif fork.stage == PROPOSED:
            self.put_on_one_row(fork)
        elif fork.stage == ON_ONE_ROW:
            self.put_on_two_rows(fork)
        else:
            fork.stage = INDIVISIBLE

    cdef void describe_half(
        self, Fork* fork, int side, Py_ssize_t start, Py_ssize_t count
    ) noexcept nogil:
        cdef double own, weight = 0, error = 0
        cdef Py_ssize_t at
        if self.table.weights:
            for at in range(start, start + count):
                own = self.table.weights[self.order[at]]
                weight, error = weight + own, error + own * self.gaps[at]
        else:
            weight, error = count, weighted_sum(&self.gaps[0] + start, NULL, count)
        cdef uint64_t seed = <uint64_t>(next_uniform(&fork.whole.seed) * 2.0 ** 53)
        fork.halves[side] = Branch(
            start, count, weight, error, fork.pair + side * self.table.n_columns, seed
        )

    cdef void put_on_one_row(self, Fork* fork) noexcept nogil:
        cdef Py_ssize_t at = fork.whole.start, d = self.table.n_columns
        while not weight_of(self.table, self.order[at]) > 0:
            at += 1
        read_row(self.table, self.order[at], fork.pair)
        memcpy(fork.pair + d, fork.pair, 8 * d)
        self.take_note(fork)
        fork.stage = ON_ONE_ROW

    cdef void put_on_two_rows(self, Fork* fork) noexcept nogil:
        cdef Py_ssize_t at, row = -1
        cdef double longest = 0
        for at in range(fork.whole.start, fork.whole.start + fork.whole.count):
            if self.gaps[at] > longest and weight_of(self.table, self.order[at]) > 0:
                row, longest = self.order[at], self.gaps[at]
        fork.stage = INDIVISIBLE if row < 0 else ON_TWO_ROWS
        if row >= 0:
            read_row(self.table, row, fork.pair + self.table.n_columns)
            self.take_note(fork)
