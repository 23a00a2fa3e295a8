# Labels for dense rows: bounds rule out centres for a block of rows, the screen rules out more
# for each row, and the reference distance decides among what is left.
#
# For each block and centre, `gaps` holds a lower bound on how much farther that centre is than
# their own for all the block's rows. It falls by the shifts of both (Elkan 2003). Sorting the
# rows by label makes a block's rows alike, so that most gaps stay positive.

cdef enum:
    QUEUE_SIZE = 512
    GROUP_PANELS = 8  # screened before their open questions are decided, so prefetches can land


cdef float ROUGH_ROOT_ERROR = 2.0 ** -11


cdef struct Question:
    Py_ssize_t slot
    int32_t center
    bint opens  # the first about its slot


cdef struct Bench:
    # One thread's scratch space.
    Screening screening
    Py_ssize_t paired  # the panel that was screened along with the one before it
    vf* scores  # of the panel in hand
    vf* least_gaps
    int32_t* active
    int32_t* doubtful
    double* held  # the best distance so far, for each slot of the group
    Py_ssize_t group_start
    Py_ssize_t n_questions
    Py_ssize_t n_screened
    Py_ssize_t n_decided
    Question questions[QUEUE_SIZE]


@cython.final
cdef class DenseLabeller(Labeller):
    cdef PackedRows rows
    cdef PackedCenters packed
    cdef Centers previous
    cdef Shortlister lister
    cdef Scratch benches
    cdef const int32_t* everyone
    cdef int32_t* slot_labels
    cdef float* leads  # per slot, roughly how much farther the runner-up is; for sorting
    cdef float* shifts
    cdef float* gaps
    cdef Py_ssize_t n_clusters, gap_stride, block_panels, group_blocks
    cdef bint pruning, shifting
    cdef public bint bounded  # whether the next pass keeps gaps; needs block_panels > 0
    cdef readonly double screened_share  # of row-centre pairs, in the last pass
    cdef readonly double decided_per_row  # reference distances, in the last pass

    def __init__(
        self,
        PackedRows rows,
        Py_ssize_t n_clusters,
        Py_ssize_t block_panels=0,
        Shortlister lister=None,
    ):
        """With a `lister`, it serves for one pass over that one's centres."""
        Labeller.__init__(self, rows.data, n_clusters)
        self.rows, self.n_clusters, self.screened_share = rows, n_clusters, 1
        self.packed = PackedCenters(rows.framing, n_clusters, self.n_threads)
        self.lister = lister
        self.everyone = list_all(self, n_clusters)
        self.gap_stride = round_up(n_clusters, LANES)
        self.block_panels = max(block_panels, 1)
        self.group_blocks = ceil_div(GROUP_PANELS, self.block_panels)
        self.slot_labels = self.row_labels
        if rows.order:
            self.slot_labels = <int32_t*>self.reserve_zeros(rows.n_panels * sizeof(vi))
        if block_panels:
            self.leads = <float*>self.reserve(rows.n_panels * sizeof(vf))
            self.shifts = <float*>self.reserve_zeros(4 * self.gap_stride)
        self.set_up_benches()

    cdef int set_up_benches(self) except -1:
        cdef Py_ssize_t slots = round_up(self.n_clusters + 2 * MOST_LANES, MOST_LANES)
        cdef Py_ssize_t header = round_up(sizeof(Bench), 64)
        cdef Py_ssize_t size = slots * (3 * sizeof(vf) + 8)
        size += 8 * self.group_blocks * self.block_panels * MOST_LANES
        cdef Bench* bench
        cdef int thread
        self.benches = self.reserve_each(self.n_threads, header + size)
        for thread in range(self.n_threads):
            bench = self.bench(thread)
            bench.screening.scores[0] = <vf*>(<char*>bench + header)
            bench.screening.scores[1] = bench.screening.scores[0] + slots
            bench.least_gaps = bench.screening.scores[1] + slots
            bench.active = <int32_t*>(bench.least_gaps + slots)
            bench.doubtful = bench.active + slots
            bench.held = <double*>(bench.doubtful + slots)
        return 0

    cdef inline Bench* bench(self, int thread) noexcept nogil:
        return <Bench*>block_of(self.benches, thread)

    def sort_rows(self):
        """Regroup the rows by their last labels. Other labellers of these rows become invalid."""
        cdef Py_ssize_t size = self.rows.n_panels * sizeof(vi)
        if self.slot_labels == self.row_labels:
            self.slot_labels = <int32_t*>copy_bytes(
                self.reserve(size), self.row_labels, size, self.n_threads
            )
        self.previous = None
        sort_slots(self.rows, self.slot_labels, self.leads, self.n_clusters)

    cdef int label_all(self, Centers centers) except -1:
        cdef Py_ssize_t n_blocks = ceil_div(self.rows.n_panels, self.block_panels)
        cdef double screened = 0, decided = 0
        cdef int thread
        self.pruning = self.bounded and self.previous is not None
        if self.bounded and not self.gaps:
            self.gaps = <float*>self.reserve(4 * n_blocks * self.gap_stride)
        if self.pruning:
            self.shifting = True
            self.dispatch(self.n_clusters, self.n_clusters * distance_cycles(self.table.n_columns))
        self.previous, self.shifting = None, False
        self.packed.load(self.centers.values)
        for thread in range(self.n_threads):
            self.bench(thread).n_questions = 0
            self.bench(thread).n_screened = self.bench(thread).n_decided = 0
        self.dispatch(n_blocks, self.rows.n_panels * self.panel_cycles())
        self.rows.finish_pass()
        if self.distances and self.rows.order:
            measure_rows(self.data, self.centers, self.row_labels, self.distances)
        if self.bounded:
            self.previous = centers
        for thread in range(self.n_threads):
            screened += self.bench(thread).n_screened
            decided += self.bench(thread).n_decided
        self.screened_share = screened / (self.rows.n_panels * self.n_clusters)
        self.decided_per_row = decided / self.table.n_rows
        return 0

    cdef double panel_cycles(self) noexcept:
        cdef double share = max(self.screened_share, 0.2) if self.pruning else 1
        cdef double per_row = self.decided_per_row + (self.distances != NULL)
        return (
            40
            + self.rows.packing_cycles()
            + share * self.n_clusters * screen_cycles(&self.rows.frame)
            + LANES * per_row * self.data.row_cycles
        )

    cdef void measure_shifts(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef Py_ssize_t j, d = self.table.n_columns
        cdef const double* old = self.previous.points.values
        cdef double shift
        for j in range(first, last):
            shift = sqrt(point_distance(self.centers.values + j * d, old + j * d, d))
            self.shifts[j] = <float>(shift * self.rows.frame.unit * (1 + ROOT_ROUNDING) + TINY)

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Bench* bench = self.bench(thread)
        cdef Py_ssize_t block, stop, row, block_rows = self.block_panels * LANES
        if self.shifting:
            self.measure_shifts(first, last)
            return
        bench.paired = -1
        while first < last:
            stop = min(first + self.group_blocks, last)
            bench.group_start = first * block_rows
            for block in range(first, stop):
                self.label_block(block, last, bench, thread)
            if bench.n_questions:
                self.decide(bench)
            if self.distances and not self.rows.order:  # while the rows are in the cache
                for row in range(bench.group_start, min(stop * block_rows, self.table.n_rows)):
                    self.distances[row] = distance(
                        self.table, row, &self.centers, self.row_labels[row]
                    )
            first = stop

    cdef inline void label_block(
        self, Py_ssize_t block, Py_ssize_t last_block, Bench* bench, int thread
    ) noexcept nogil:
        cdef Py_ssize_t first = block * self.block_panels, index, i, count = self.n_clusters
        cdef Py_ssize_t last = min(first + self.block_panels, self.rows.n_panels)
        cdef float* gaps = self.gaps + block * self.gap_stride if self.bounded else NULL
        cdef const int32_t* listed = self.everyone
        if self.pruning:
            listed, count = bench.active, self.list_active(gaps, first, last, bench.active)
            if count == 0:
                return
        elif self.lister is not None and (self.lister.serves_barred or not self.barred):
            i = self.lister.shortlist(first * LANES, last * LANES, bench.active, thread)
            if i:
                listed, count = bench.active, i
        bench.n_screened += count * (last - first)
        cdef Py_ssize_t alike = last  # the panels before this one meet the same centres
        if not self.pruning and self.lister is None:
            alike = min(last_block * self.block_panels, self.rows.n_panels)
        for index in range(first, last):
            if index != bench.paired:
                self.screen_from(index, alike, listed, count, bench, thread)
            self.label_panel(index, listed, count, bench, index == first)
        if gaps:
            if not self.pruning:
                (<vf*>(gaps + self.gap_stride - LANES))[0] = splat(INFINITY)  # spare lanes
            for i in range(count):
                gaps[listed[i]] = lowest(bench.least_gaps[i])

    cdef inline float visit_own_centers(
        self, Py_ssize_t first, Py_ssize_t last, float* gaps_to_close
    ) noexcept nogil:
        """Return the largest shift among the centres that these panels' rows belong to."""
        cdef float largest = 0
        cdef Py_ssize_t index
        cdef int32_t label
        cdef unsigned left
        for index in range(first, last):
            left = all_lanes()
            while left:
                label = self.slot_labels[index * LANES + first_bit(left)]
                left &= ~bits(same((<vi*>self.slot_labels)[index], splat_int(label)))
                largest = max(largest, self.shifts[label])
                if gaps_to_close:
                    gaps_to_close[label] = 0
        return largest

    cdef inline Py_ssize_t list_active(
        self, float* gaps, Py_ssize_t first, Py_ssize_t last, int32_t* active
    ) noexcept nogil:
        """Lower a block's gaps. If any is used up, list those centres and the rows' own."""
        cdef vf own_shift = splat(self.visit_own_centers(first, last, NULL))
        cdef vf* vectors = <vf*>gaps
        cdef const vf* shifts = <const vf*>self.shifts
        cdef Py_ssize_t i, count = 0, n_vectors = self.gap_stride // LANES
        cdef unsigned safe = all_lanes()
        for i in range(n_vectors):
            vectors[i] = vectors[i] * splat(1 - 2.0 ** -22) - (shifts[i] + own_shift)
            safe &= bits(less(splat(0), vectors[i]))
        if safe == all_lanes():
            return 0
        self.visit_own_centers(first, last, gaps)
        for i in range(n_vectors):
            safe = bits(less(splat(0), vectors[i]))
            count = list_lanes(safe ^ all_lanes(), i * LANES, active, count)
        while active[count - 1] >= self.n_clusters:  # only after an infinite shift
            count -= 1
        pad_list(active, count, self.n_clusters)
        return count

    cdef inline void screen_from(
        self,
        Py_ssize_t index,
        Py_ssize_t alike,
        const int32_t* listed,
        Py_ssize_t count,
        Bench* bench,
        int thread,
    ) noexcept nogil:
        """Screen this panel, with the next if that is alike."""
        cdef Screening* job = &bench.screening
        cdef Py_ssize_t fetched = index + (not self.rows.filled)  # packing fetches one itself
        job.panels[0] = self.rows.panel(index, thread)
        if index + 1 < alike:
            job.panels[1], bench.paired = self.rows.panel(index + 1, thread), index + 1
            job.ahead = self.rows.source_of(fetched + 2, 2)
            screen(&self.rows.frame, job, self.packed.records, listed, count, 2)
        else:
            job.ahead = self.rows.source_of(fetched + 1, 1)
            screen(&self.rows.frame, job, self.packed.records, listed, count, 1)

    cdef inline void label_panel(
        self,
        Py_ssize_t index,
        const int32_t* listed,
        Py_ssize_t count,
        Bench* bench,
        bint opens_block,
    ) noexcept nogil:
        cdef const Frame* frame = &self.rows.frame
        cdef float r = self.packed.relative_error
        cdef Py_ssize_t place = index == bench.paired
        cdef const vf* panel = bench.screening.panels[place]
        cdef Ranking ranking = bench.screening.rankings[place]
        bench.scores = bench.screening.scores[place]
        if self.barred:
            ranking = self.rank_unbarred(index, listed, count, bench.scores)
        cdef Allowance allow = allowance_of(panel, frame.encoding, r)
        cdef vf nearest = screened_distance(ranking.best, allow.square + allow.doubt)
        # No centre whose screened distance * (1 - r) is beyond `reach` can be the nearest.
        cdef vf reach = fused(nearest, splat(1 + r), allow.margin + allow.margin)
        reach = pick(less(nearest, splat(FAR)), reach, splat(INFINITY))
        cdef vf lead = screened_distance(ranking.second, allow.square) * splat(1 - r) - reach
        cdef vm sure = less(splat(0), lead)
        self.set_labels(index, ranking.index)
        if self.leads:
            (<vf*>self.leads)[index] = lead
        if self.bounded:
            lower_gaps(
                bench, listed, count, pick_int(sure, ranking.index, splat_int(-1)),
                allow.square, (1 - r) * (1 - ROUGH_ROOT_ERROR), reach, opens_block,
            )
        if bits(sure) != all_lanes():
            self.ask(
                index, panel, ranking.index, nearest, allow.square, reach, listed, count, bench
            )

    cdef Ranking rank_unbarred(
        self, Py_ssize_t index, const int32_t* listed, Py_ssize_t count, vf* scores
    ) noexcept nogil:
        cdef Ranking ranking = no_ranking()
        cdef int32_t barred[MOST_LANES]
        cdef Py_ssize_t i
        for i in range(LANES):
            barred[i] = self.barred[self.rows.row_at(index * LANES + i)]
        for i in range(count):
            scores[i] = pick(
                same((<vi*>barred)[0], splat_int(listed[i])), splat(INFINITY), scores[i]
            )
            rank(&ranking, scores[i], listed[i])
        return ranking

    cdef inline void set_labels(self, Py_ssize_t index, vi labels) noexcept nogil:
        cdef vi* stored = <vi*>self.slot_labels + index
        cdef unsigned changed = 0
        cdef Py_ssize_t slot
        if self.rows.order:  # otherwise unread, as reading a fresh page first costs a second fault
            changed = bits(same(stored[0], labels)) ^ all_lanes()
        stored[0] = labels
        while changed:
            slot = index * LANES + first_bit(changed)
            if slot < self.table.n_rows:
                self.row_labels[self.rows.order[slot]] = self.slot_labels[slot]
            changed &= changed - 1

    cdef void ask(
        self,
        Py_ssize_t index,
        const vf* panel,
        vi best,
        vf nearest,
        vf square,
        vf reach,
        const int32_t* listed,
        Py_ssize_t count,
        Bench* bench,
    ) noexcept nogil:
        """Queue the centres that could still beat `best`, judged by each one's own error."""
        cdef vf limit = reach / splat(1 - self.packed.relative_error)
        cdef vf best_error = splat(0), best_length = splat(0), floor, span
        cdef Py_ssize_t i, at, lane, n_doubtful, start = index * LANES
        cdef unsigned rivals, opened = 0
        cdef const Record* record
        n_doubtful = list_doubtful(bench, listed, count, best, square, limit * limit)
        for lane in range(LANES):
            record = self.packed.record(self.slot_labels[start + lane])
            (<float*>&best_error)[lane] = record.error
            (<float*>&best_length)[lane] = record.length + record.error
        cdef vf ceiling = fused(nearest, splat(1 + ROOT_ROUNDING), best_error + splat(8 * TINY))
        ceiling = pick(less(reach, splat(INFINITY)), ceiling, reach)
        for at in range(n_doubtful):
            i = bench.doubtful[at]
            record = self.packed.record(listed[i])
            floor = screened_distance(bench.scores[i], square) * splat(1 - ROOT_ROUNDING)
            floor = higher(floor - splat(record.error), splat(0))
            # Moving x by e changes |x - a|^2 - |x - b|^2 by at most 2 e |a - b|.
            span = best_length + splat(record.length + record.error + 8 * TINY)
            span = lower(floor + ceiling, span) * panel[ERROR] * splat(2.01)
            rivals = bits(less(span, (floor - ceiling) * (floor + ceiling)))
            rivals = (rivals | bits(same(best, splat_int(listed[i])))) ^ all_lanes()
            while rivals:
                lane = first_bit(rivals)
                if not opened >> lane & 1:
                    self.enqueue(bench, start + lane, self.slot_labels[start + lane], True)
                    opened |= 1 << lane
                self.enqueue(bench, start + lane, listed[i], False)
                rivals &= rivals - 1

    cdef inline void enqueue(
        self, Bench* bench, Py_ssize_t slot, int32_t center, bint opens
    ) noexcept nogil:
        if opens:
            prefetch_row(self.table, self.rows.row_at(slot))
        if bench.n_questions == QUEUE_SIZE:
            self.decide(bench)
        bench.questions[bench.n_questions] = Question(slot, center, opens)
        bench.n_questions += 1

    cdef void decide(self, Bench* bench) noexcept nogil:
        cdef Py_ssize_t i, row
        cdef Question question
        cdef double* held
        cdef double candidate
        for i in range(bench.n_questions):
            question = bench.questions[i]
            row = self.rows.row_at(question.slot)
            if self.barred and self.barred[row] == question.center:
                continue
            held = &bench.held[question.slot - bench.group_start]
            candidate = distance(self.table, row, &self.centers, question.center)
            if question.opens:
                held[0] = candidate
            elif is_nearer(candidate, question.center, held[0], self.slot_labels[question.slot]):
                held[0] = candidate
                self.slot_labels[question.slot] = question.center
                if question.slot < self.table.n_rows:
                    self.row_labels[row] = question.center
        bench.n_decided += bench.n_questions
        bench.n_questions = 0


cdef inline Py_ssize_t list_doubtful(
    Bench* bench, const int32_t* listed, Py_ssize_t count, vi best, vf square, vf limit
) noexcept nogil:
    """List the positions of the centres that some lane, not their own, has within `limit`."""
    cdef const vf* scores = bench.scores
    cdef int32_t* doubtful = bench.doubtful
    cdef Py_ssize_t four, i, found = 0
    cdef unsigned clear
    cdef vf least
    for four in range(ceil_div(count, 4)):
        i = 4 * four
        if count > 64 and i + 4 <= count:  # in a shorter list, too few fours are clear
            least = lower(lower(scores[i], scores[i + 1]), lower(scores[i + 2], scores[i + 3]))
            if bits(less(limit, least + square)) == all_lanes():
                continue
        for i in range(4 * four, min(4 * four + 4, count)):
            clear = bits(less(limit, scores[i] + square)) | bits(same(best, splat_int(listed[i])))
            doubtful[found] = i
            found += clear != all_lanes()
    return found


cdef inline void lower_gaps(
    Bench* bench,
    const int32_t* listed,
    Py_ssize_t count,
    vi owners,
    vf square,
    float shrink,
    vf reach,
    bint first,
) noexcept nogil:
    """Fold one panel's gaps into its block's. A row with an open question owns no centre."""
    cdef const vf* scores = bench.scores
    cdef vf* least = bench.least_gaps
    cdef Py_ssize_t i
    cdef vf gap, floor = splat(2.0 ** -120)  # its root is far below TINY
    for i in range(count):
        gap = fused(rough_root(higher(scores[i] + square, floor)), splat(shrink), -reach)
        gap = pick(same(owners, splat_int(listed[i])), splat(INFINITY), gap)
        least[i] = gap if first else lower(least[i], gap)
