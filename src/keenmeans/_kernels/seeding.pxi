# Greedy k-means++ (Arthur and Vassilvitskii 2007). Each step draws a few rows by weighted squared
# distance and keeps the one that lowers the total most. A survey brackets each one's gain and
# marks the rows it might win; reference distances settle the rest.

cdef enum Phase:
    SURVEY
    WEIGH
    ADOPT

cdef enum:
    CHUNK_MARKS = CHUNK_ROWS // 64

cdef double SUM_ROUNDING = 1e-4  # of a surveyed gain, summed in float32 within a chunk


cdef struct Trial:
    # One candidate in one chunk of rows.
    uint64_t marks[CHUNK_MARKS]  # a bit for each row that it might win
    double least_gain
    double most_gain


cdef class Seeder(Job):
    """Surveys nothing, so every choice rests on reference distances. Subclasses screen."""

    cdef Data data
    cdef Table* table
    cdef Centers candidates
    cdef double[:, ::1] coordinates
    cdef Py_ssize_t n_chunks, n_trials, winner, n_seeds, last_seed
    cdef Py_ssize_t* drawn
    cdef Phase phase
    cdef bint first_step
    cdef Trial* trials
    cdef bint* contends
    cdef double* nearest  # each row's distance to the seeds so far
    cdef double* masses  # per chunk, the weighted sum of `nearest`
    cdef double* cumulative

    def __init__(self, Data data, Py_ssize_t n_trials):
        self.data, self.table, self.n_threads = data, &data.table, data.n_threads
        self.n_trials, self.n_chunks = n_trials, ceil_div(data.table.n_rows, CHUNK_ROWS)
        self.coordinates = np.zeros((n_trials, data.table.n_columns))
        self.candidates = Centers(data, self.coordinates)
        self.trials = <Trial*>self.reserve((self.n_chunks + 1) * n_trials * sizeof(Trial))
        self.contends = <bint*>self.reserve(n_trials * sizeof(bint))
        self.drawn = <Py_ssize_t*>self.reserve(n_trials * sizeof(Py_ssize_t))
        self.nearest = <double*>self.reserve(8 * (data.table.n_rows + 2 * self.n_chunks))
        self.masses = self.nearest + data.table.n_rows
        self.cumulative = self.masses + self.n_chunks

    def begin(self, double uniform):
        """Draw the first seed, by weight, and return its row."""
        self.weigh_rows_alone()
        cdef Py_ssize_t row = self.draw(uniform)
        read_row(self.table, row, &self.coordinates[0, 0])
        self.candidates.measure()
        self.first_step, self.winner, self.last_seed = True, 0, row
        self.enter(ADOPT, self.table.n_rows * self.data.row_cycles)
        self.first_step, self.n_seeds = False, 1
        return row

    def begin_around(self, const double[::1] distances):
        """Take these as the rows' distances to the seeds so far."""
        memcpy(self.nearest, &distances[0], 8 * self.table.n_rows)
        self.weigh_chunks()
        self.n_seeds = 1

    def extend(self, const double[::1] uniforms):
        """Add a seed for each `n_trials` of these numbers. Return their rows, and the cost before
        each and after the last. Once no cost is left, the last seed is repeated.
        """
        cdef Py_ssize_t step, count = uniforms.shape[0] // self.n_trials
        rows, costs = empty(count, np.intp), empty(count + 1)
        cdef Py_ssize_t[::1] rows_view = rows
        cdef double[::1] costs_view = costs
        with nogil:
            for step in range(count):
                costs_view[step] = self.accumulate()
                if costs_view[step] > 0:  # false for bad data too
                    self.add_seed(&uniforms[step * self.n_trials])
                rows_view[step] = self.last_seed
            costs_view[count] = self.accumulate()
        return rows, costs

    cdef int add_seed(self, const double* uniforms) except -1 nogil:
        cdef Py_ssize_t trial
        cdef double cycles = 2 * self.table.n_rows * self.data.row_cycles / self.n_seeds
        for trial in range(self.n_trials):
            self.drawn[trial] = self.draw(uniforms[trial])
            read_row(self.table, self.drawn[trial], &self.coordinates[trial, 0])
        self.candidates.measure()
        self.survey_all()
        if self.choose() > 1:
            self.enter(WEIGH, cycles + 20 * self.n_chunks)
            self.choose()
        self.last_seed = self.drawn[self.winner]
        self.n_seeds += 1
        return self.enter(ADOPT, cycles + 20 * self.n_chunks)

    cdef int enter(self, Phase phase, double cycles) except -1 nogil:
        self.phase = phase
        return self.dispatch(self.n_chunks, cycles)

    cdef void weigh_rows_alone(self) noexcept:
        cdef Py_ssize_t row
        for row in range(self.table.n_rows):
            self.nearest[row] = 1
        self.weigh_chunks()

    cdef void weigh_chunks(self) noexcept:
        cdef Py_ssize_t chunk
        for chunk in range(self.n_chunks):
            self.masses[chunk] = chunk_sum(self.table, self.nearest, chunk)
        self.accumulate()

    cdef double accumulate(self) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t chunk
        for chunk in range(self.n_chunks):
            total += self.masses[chunk]
            self.cumulative[chunk] = total
        return total

    cdef Py_ssize_t draw(self, double uniform) noexcept nogil:
        """The first row whose cumulative mass passes this share; never one without mass."""
        cdef double target = uniform * self.cumulative[self.n_chunks - 1], mass
        cdef Py_ssize_t chunk = first_above(self.cumulative, self.n_chunks, target)
        cdef Py_ssize_t row, drawn = chunk * CHUNK_ROWS
        if chunk:
            target -= self.cumulative[chunk - 1]
        for row in range(drawn, min(drawn + CHUNK_ROWS, self.table.n_rows)):
            mass = self.nearest[row] * weight_of(self.table, row)
            if mass > 0:
                drawn, target = row, target - mass
                if target < 0:
                    break
        return drawn

    cdef Py_ssize_t choose(self) noexcept nogil:
        """Set the winner so far and who could still beat it; return how many contend."""
        cdef Py_ssize_t trial, chunk, count = 0
        cdef Trial* overall = self.trials + self.n_chunks * self.n_trials
        cdef double assured = -1
        memset(overall, 0, self.n_trials * sizeof(Trial))
        for chunk in range(self.n_chunks):
            for trial in range(self.n_trials):
                overall[trial].least_gain += self.trials[chunk * self.n_trials + trial].least_gain
                overall[trial].most_gain += self.trials[chunk * self.n_trials + trial].most_gain
        for trial in range(self.n_trials):
            if overall[trial].least_gain > assured:
                self.winner, assured = trial, overall[trial].least_gain
        for trial in range(self.n_trials):
            self.contends[trial] = not overall[trial].most_gain < assured
            count += self.contends[trial]
        return count

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t chunk, trial
        cdef Trial* trials
        for chunk in range(first, last):
            trials = self.trials + chunk * self.n_trials
            if self.phase == SURVEY:
                memset(trials, 0, self.n_trials * sizeof(Trial))
                self.survey(chunk, trials, thread)
            elif self.phase == WEIGH:
                for trial in range(self.n_trials):
                    trials[trial].least_gain = (
                        self.settle(chunk, trial) if self.contends[trial] else 0
                    )
            else:
                if self.first_step:
                    memset(trials, 255, sizeof(Trial))
                self.settle(chunk, self.winner)

    cdef double settle(self, Py_ssize_t chunk, Py_ssize_t trial) noexcept nogil:
        """Return a candidate's exact gain in a chunk; if it is adopted, give it its rows."""
        cdef const uint64_t* words = self.trials[chunk * self.n_trials + trial].marks
        cdef Py_ssize_t start = chunk * CHUNK_ROWS, i, row, count = 0
        cdef int32_t marked[CHUNK_ROWS + 2 * MOST_LANES]
        cdef double candidate, gain = 0
        if not (words[0] | words[1] | words[2] | words[3]):
            return 0
        for i in range(CHUNK_ROWS // LANES):
            count = list_lanes(
                (words[i * LANES // 64] >> (i * LANES % 64)) & all_lanes(), i * LANES, marked, count
            )
        while count and start + marked[count - 1] >= self.table.n_rows:
            count -= 1
        for i in range(count):
            if i + ROW_LOOKAHEAD < count and not self.first_step:
                prefetch_row(self.table, start + marked[i + ROW_LOOKAHEAD])
            row = start + marked[i]
            candidate = distance(self.table, row, &self.candidates.points, trial)
            if self.phase == WEIGH:
                gain += weight_of(self.table, row) * max(self.nearest[row] - candidate, 0.0)
            elif self.first_step or candidate < self.nearest[row]:
                self.nearest[row] = candidate
        if self.phase == ADOPT:
            self.masses[chunk] = chunk_sum(self.table, self.nearest, chunk)
        return gain

    cdef int survey_all(self) except -1 nogil:
        return self.enter(SURVEY, 20 * self.n_chunks)

    cdef void survey(self, Py_ssize_t chunk, Trial* trials, int thread) noexcept nogil:
        cdef Py_ssize_t trial
        for trial in range(self.n_trials):
            memset(trials[trial].marks, 255, sizeof(trials[trial].marks))
            trials[trial].most_gain = INFINITY


@cython.final
cdef class DenseSeeder(Seeder):
    """Surveys with the screen. The rows must be unsorted."""

    cdef PackedRows rows
    cdef PackedCenters packed
    cdef const int32_t* everyone
    cdef Scratch scratch
    cdef double weight_unit

    def __init__(self, PackedRows rows, Py_ssize_t n_trials):
        Seeder.__init__(self, rows.data, n_trials)
        self.rows, self.packed = rows, PackedCenters(rows.framing, n_trials, self.n_threads)
        self.everyone = list_all(self, n_trials)
        self.scratch = self.reserve_each(self.n_threads, (3 * n_trials + WIDEST_TILE) * sizeof(vf))
        cdef double heaviest = 0
        cdef Py_ssize_t row
        if self.table.weights:
            for row in range(self.table.n_rows):
                heaviest = max(heaviest, self.table.weights[row])
        self.weight_unit = unit_for(heaviest)

    cdef int survey_all(self) except -1 nogil:
        cdef double cycles = (self.n_trials + 4) * screen_cycles(&self.rows.frame)
        self.packed.load(self.candidates.points.values)
        self.enter(SURVEY, self.rows.n_panels * (cycles + self.rows.packing_cycles()))
        self.rows.finish_pass()
        return 0

    cdef void survey(self, Py_ssize_t chunk, Trial* trials, int thread) noexcept nogil:
        cdef Py_ssize_t n_trials = self.n_trials, trial, index
        cdef vf* least = <vf*>block_of(self.scratch, thread)
        cdef vf* most = least + n_trials
        cdef Py_ssize_t first = chunk * CHUNK_ROWS // LANES
        cdef bint seen = False
        memset(least, 0, 2 * n_trials * sizeof(vf))
        for index in range(first, min(first + CHUNK_ROWS // LANES, self.rows.n_panels)):
            seen |= self.survey_panel(index, self.rows.panel(index, thread), trials, least, most)
        for trial in range(n_trials if seen else 0):
            trials[trial].least_gain = lane_sum(least[trial]) * (1 - SUM_ROUNDING) - 1e-40
            trials[trial].most_gain = lane_sum(most[trial]) * (1 + SUM_ROUNDING) + 1e-40

    cdef inline bint survey_panel(
        self, Py_ssize_t index, const vf* panel, Trial* trials, vf* least, vf* most
    ) noexcept nogil:
        cdef const Frame* frame = &self.rows.frame
        cdef Py_ssize_t trial, row = index * LANES, n_trials = self.n_trials
        cdef Py_ssize_t left = self.table.n_rows - row
        cdef vf* scores = most + n_trials
        cdef float r = self.packed.relative_error
        cdef Screening job
        job.panels[0], job.scores[0], job.ahead = panel, scores, Stretch(<const char*>panel, 0)
        screen(frame, &job, self.packed.records, self.everyone, n_trials, 1)
        cdef Allowance allow = allowance_of(panel, frame.encoding, r)
        cdef vf held = lower(
            narrow_some(self.nearest + row, left, frame.unit * frame.unit), splat(FAR * FAR)
        )
        # Only a candidate screened within `reach` can win the row, and its squared distance
        # is then known to within `error`.
        cdef vf reach = (root(held) + allow.margin) * splat(1 / (1 - r))
        cdef vf error = fused(reach, splat(r), allow.margin)
        error = fused(error, reach + reach + error, allow.doubt)
        error = pick(less(held, splat(FAR * FAR)), error, splat(INFINITY))
        cdef vf high = held - allow.square + error, low = held - allow.square - error
        if not bits(less(job.rankings[0].best, high)):
            return False
        cdef vf light = splat(1), heavy = splat(1)
        if self.table.weights:
            light = narrow_some(self.table.weights + row, left, self.weight_unit)
            heavy = light + splat(2.0 ** -120)
            light = higher(light - splat(2.0 ** -120), splat(0))
        for trial in range(n_trials):
            trials[trial].marks[row % CHUNK_ROWS // 64] |= (
                <uint64_t>bits(less(scores[trial], high)) << (row % 64)
            )
            most[trial] = fused(heavy, higher(high - scores[trial], splat(0)), most[trial])
            least[trial] = fused(light, higher(low - scores[trial], splat(0)), least[trial])
        return True


@cython.final
cdef class SparseSeeder(Seeder):
    cdef SparseScreen screen

    def __init__(self, Data data, Py_ssize_t n_trials):
        Seeder.__init__(self, data, n_trials)
        self.screen = SparseScreen(data, n_trials)

    cdef int survey_all(self) except -1 nogil:
        cdef double cycles
        with gil:
            self.screen.load(self.candidates.points)
            cycles = self.screen.row_cycles()
        return self.enter(SURVEY, self.table.n_rows * cycles)

    cdef void survey(self, Py_ssize_t chunk, Trial* trials, int thread) noexcept nogil:
        cdef Py_ssize_t start = chunk * CHUNK_ROWS, i, trial, n_trials = self.n_trials
        cdef double square, gain, error, weight, rounding, held
        cdef const double* squares = self.screen.squares
        cdef const double* estimates
        for i in range(min(<Py_ssize_t>CHUNK_ROWS, self.table.n_rows - start)):
            estimates = self.screen.estimate(start + i, thread, &square)
            held = self.nearest[start + i]
            weight, rounding = weight_of(self.table, start + i), self.screen.rounding(start + i)
            for trial in range(n_trials):
                gain = held - estimates[trial]
                error = sparse_error(rounding, square, squares[trial]) + 1e-9 * fabs(gain)
                trials[trial].marks[i >> 6] |= <uint64_t>(gain + error > 0) << (i & 63)
                trials[trial].most_gain += weight * positive_part(gain + error)
                trials[trial].least_gain += weight * positive_part(gain - error)


cdef inline double positive_part(double value) noexcept nogil:
    """`max` would compile to a branch, which cannot be foretold."""
    return (value + fabs(value)) * 0.5
