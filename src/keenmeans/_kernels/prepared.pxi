# The nearest centres of dense rows, from stand-ins that are made once and lie across the lanes.
#
# In the frame, x.c - x'.c' = (x - x').c + x'.(c - c'), so each centre has a floor:
#     |x - c|^2 >= |x|^2 + |c|^2 - 2 x'.c' - 2 e_x |c| - 2 |x'| e_c.
# The centres with the lowest floors get their reference distances first. The count-th of those is
# the reach, and a centre whose floor is beyond it is ruled out. No upper bound is needed.
# Floors are stored without |x|^2, and are found through the least of each bucket of them.

cdef enum:
    BLOCK_VECTORS = 4  # of centres; one row against them hides the latency of the dot products
    TILE_ROWS = 4  # against half a block: eight sums, which AVX2's registers hold
    BUCKETS_PER_PLACE = 6  # of `count`; about one in twelve of the nearest then shares a bucket

# Of |x|^2 + |c|^2. A floor takes eight float32 steps, each on terms of at most 8 times that sum.
cdef double FLOOR_ROUNDING = 2.0 ** -17
cdef float ERROR_ROUNDING = 1.001  # covers the float32 lengths that the errors are multiplied by


cdef struct Block:
    # BLOCK_VECTORS * LANES centres. Their words follow, BLOCK_VECTORS vectors for each.
    vi offset[BLOCK_VECTORS]
    vf factor[BLOCK_VECTORS]
    vf square[BLOCK_VECTORS]  # |c|^2, lowered
    vf error[BLOCK_VECTORS]  # at most -2 e_c
    vf length[BLOCK_VECTORS]  # at most -2 |c|


cdef inline void floor_tile(
    const vf* panel,
    Py_ssize_t lane,
    Py_ssize_t n_words,
    const Block* block,
    Py_ssize_t part,
    float* floors,
    Py_ssize_t stride,
    Encoding encoding,
    Py_ssize_t height,
    Py_ssize_t width,
) noexcept nogil:
    """The micro-kernel: floors, less |x|^2, of `height` rows from `lane` on, whose words are
    broadcast, for `width` of a block's vectors from `part` on.
    """
    cdef vi dots[2 * TILE_ROWS]
    cdef const float* header = <const float*>panel + lane
    cdef const int32_t* rows = <const int32_t*>(panel + PANEL_HEADER) + lane
    cdef const vi* words = <const vi*>(block + 1) + part
    cdef const vi* end = words + n_words * BLOCK_VECTORS
    cdef Py_ssize_t i, j, step = 2 if encoding == INT8 else 1
    cdef vf floor
    for i in range(height):
        for j in range(width):
            dots[i * width + j] = block.offset[part + j]
    while True:
        for i in range(height):
            for j in range(width):
                if encoding == INT16:
                    dots[i * width + j] = dot_shorts(
                        dots[i * width + j], splat_int(rows[i]), words[j]
                    )
                else:
                    dots[i * width + j] = dot_more_bytes(
                        dots[i * width + j],
                        splat_int(rows[i]), words[j],
                        splat_int(rows[LANES + i]), words[BLOCK_VECTORS + j],
                    )
        rows, words = rows + step * LANES, words + step * BLOCK_VECTORS
        if words == end:
            break
    for i in range(height):
        for j in range(width):
            floor = to_float(dots[i * width + j]) * block.factor[part + j]
            floor = fused(floor, splat(header[SCALE * LANES + i]), block.square[part + j])
            floor = fused(block.length[part + j], splat(header[ERROR * LANES + i]), floor)
            floor = fused(block.error[part + j], splat(header[LENGTH * LANES + i]), floor)
            (<vf*>(floors + (lane + i) * stride))[part + j] = floor


@cython.final
cdef class PreparedCenters(Buffers):
    """Searches among centres that never change. Several threads may search at once."""

    cdef Data centers
    cdef Framing framing
    cdef Frame frame
    cdef char* blocks
    cdef Py_ssize_t n_centers, n_vectors, block_size
    cdef list idle  # searches, kept for their scratch space

    def __init__(self, Data centers, Encoding encoding):
        self.centers, self.n_centers, self.idle = centers, centers.table.n_rows, []
        self.framing = Framing(centers, encoding)
        self.frame = self.framing.frame
        self.n_vectors = round_up(ceil_div(self.n_centers, LANES), BLOCK_VECTORS)
        self.block_size = sizeof(Block) + self.frame.n_words * BLOCK_VECTORS * sizeof(vi)
        self.blocks = <char*>self.reserve(self.n_vectors // BLOCK_VECTORS * self.block_size)
        cdef PackedCenters packed = PackedCenters(self.framing, self.n_centers, centers.n_threads)
        cdef Py_ssize_t j
        self.framing.frame.single_origin = NULL  # a centre must not seem far by an overflow
        packed.load_table(centers.table)
        with nogil:
            for j in range(self.n_vectors * LANES):
                self.put_in_lane(j, packed.record(min(j, self.n_centers)))

    cdef void put_in_lane(self, Py_ssize_t index, const Record* record) noexcept nogil:
        cdef Py_ssize_t at, width = BLOCK_VECTORS * LANES, lane = index % width
        cdef Block* block = <Block*>(self.blocks + index // width * self.block_size)
        cdef float error = record.error + TINY
        cdef double square = INFINITY
        if index < self.n_centers:  # the cap is the square of a point that replaces a far centre
            square = self.lowered_square(self.distance_to(index, self.frame.origin))
            square = min(square, <double>CENTER_LIMIT * CENTER_LIMIT / 4)
        (<int32_t*>block.offset)[lane] = record.offset
        (<float*>block.factor)[lane] = record.factor
        (<float*>block.square)[lane] = <float>square
        (<float*>block.error)[lane] = -2 * ERROR_ROUNDING * error
        (<float*>block.length)[lane] = -2 * ERROR_ROUNDING * (record.length + error)
        for at in range(self.frame.n_words):
            (<int32_t*>(block + 1))[at * width + lane] = (<const int32_t*>(record + 1))[at]

    cdef inline double lowered_square(self, double square) noexcept nogil:
        """In the frame, and less than any rounding or underflow could add."""
        return square * (self.frame.unit * self.frame.unit) * (1 - FLOOR_ROUNDING) - TINY * TINY

    cdef double distance_to(self, Py_ssize_t index, const double* point) noexcept nogil:
        """The reference distance, which is the same from either end."""
        cdef const Table* table = &self.centers.table
        return row_distance(dense_row(table, index), table.kind, 1, point, table.n_columns)

    cdef inline void floors_as(
        self, const vf* panel, Py_ssize_t n_rows, float* floors, Encoding encoding
    ) noexcept nogil:
        cdef Py_ssize_t index, lane, part, n = self.frame.n_words, stride = self.floor_stride()
        cdef const Block* block
        for index in range(self.n_vectors // BLOCK_VECTORS):
            block, lane = <const Block*>(self.blocks + index * self.block_size), 0
            while n_rows - lane > TILE_ROWS // 2:
                for part in range(0, BLOCK_VECTORS, 2):
                    floor_tile(panel, lane, n, block, part, floors, stride, encoding, TILE_ROWS, 2)
                lane += TILE_ROWS
            for lane in range(lane, n_rows):
                floor_tile(panel, lane, n, block, 0, floors, stride, encoding, 1, BLOCK_VECTORS)
            floors += BLOCK_VECTORS * LANES

    cdef void write_floors(self, const vf* panel, Py_ssize_t n_rows, float* floors) noexcept nogil:
        if HAS_BYTE_DOT and self.frame.encoding == INT8:
            self.floors_as(panel, n_rows, floors, INT8)
        else:
            self.floors_as(panel, n_rows, floors, INT16)

    cdef inline Py_ssize_t floor_stride(self) noexcept nogil:
        return self.n_vectors * LANES + 16  # a line apart, lest all rows share one cache set

    cdef Search borrow(self, Py_ssize_t n_rows, Py_ssize_t count, int n_threads):
        cdef Search search
        try:  # without the GIL, another thread could empty the list between a look and the pop
            search = self.idle.pop()
        except IndexError:
            search = None
        if n_rows <= LANES:
            n_threads = 1
        if search is None:
            search = Search(self, count, n_threads)
        elif search.most_threads < n_threads or search.most_count < count:
            count = max(count, search.most_count)
            search = Search(self, count, max(n_threads, search.most_threads))
        search.prepared, search.n_threads = self, n_threads
        return search

    cdef int give_back(self, Search search) except -1:
        search.prepared = None  # a cycle would keep the centres until the next collection
        self.idle.append(search)
        return 0

    def nearest(self, Data data, Py_ssize_t count):
        """Each row's `count` nearest centres, their squared distances, and the number of
        reference distances that this took for a row.
        """
        cdef Search search = self.borrow(data.table.n_rows, count, data.n_threads)
        indices, distances = search.new_answer(data.table.n_rows, count)
        cdef double decided = search.find(&data.table, False)
        self.give_back(search)
        return indices, distances, decided

    def ask(self, matrix, bint spherical, int n_threads, Py_ssize_t count=0):
        """For an unchecked matrix, its labels; or given a count, the nearest centres and squared
        distances. None if the matrix needs converting or looking into.
        """
        cdef Table table
        if not describe(matrix, &table) or table.n_columns != self.frame.n_columns:
            return None
        cdef Search search = self.borrow(table.n_rows, max(count, 1), n_threads)
        found = search.new_answer(table.n_rows, count) if count else search.new_labels(table.n_rows)
        if spherical:
            scales = empty(table.n_rows)
            table.scales = <double*>address_of(scales)
        search.find(&table, spherical)
        self.give_back(search)
        return None if table.suspect else found


cdef struct Desk:
    # One thread's scratch space.
    vf* panel  # then the packer's columns
    float* floors  # for each row of the panel
    vf* least  # of each bucket; centre j is in bucket j mod the number of buckets
    int32_t* buckets
    int32_t* listed
    double* point
    Neighbour* room
    Py_ssize_t n_decided


@cython.final
cdef class Search(Neighbours):
    cdef PreparedCenters prepared
    cdef Table* table
    cdef Scratch desks
    cdef Py_ssize_t most_count, bucket_vectors
    cdef int most_threads
    cdef bint scaling  # whether the table's scales are still to be written

    def __init__(self, PreparedCenters prepared, Py_ssize_t count, int n_threads):
        cdef Py_ssize_t d = round_up(prepared.frame.n_columns, MOST_LANES)
        cdef Py_ssize_t n_vectors = prepared.n_vectors + 1, header = round_up(sizeof(Desk), 64)
        cdef Py_ssize_t packing = PANEL_HEADER + prepared.frame.n_words + d
        cdef Py_ssize_t size = (packing + prepared.floor_stride() + 3 * n_vectors) * sizeof(vf)
        cdef Desk* desk
        cdef int thread
        self.most_count, self.most_threads = count, n_threads
        size += header + 8 * d + 2 * count * sizeof(Neighbour)
        self.desks = self.reserve_each(n_threads, size)
        for thread in range(n_threads):
            desk = self.desk(thread)
            desk.floors = <float*>(<char*>desk + header)
            desk.panel = <vf*>desk.floors + prepared.floor_stride()
            desk.least = desk.panel + packing
            desk.buckets = <int32_t*>(desk.least + n_vectors)
            desk.listed = desk.buckets + n_vectors * LANES
            desk.point = <double*>(desk.listed + n_vectors * LANES)
            desk.room = <Neighbour*>(desk.point + d)

    cdef inline Desk* desk(self, int thread) noexcept nogil:
        return <Desk*>block_of(self.desks, thread)

    cdef double find(self, Table* table, bint scaling) except -1:
        """Answer for all rows; return the reference distances that a row took."""
        cdef Py_ssize_t n_vectors = self.prepared.n_vectors, decided = 0
        cdef double cycles = n_vectors * screen_cycles(&self.prepared.frame)
        cdef int thread
        cycles += (2 + 2 * self.count) * (50 + distance_cycles(table.n_columns))
        self.table, self.scaling = table, scaling
        # Balances going through the buckets against going through those that hold a candidate.
        self.bucket_vectors = min(1 + <Py_ssize_t>sqrt(0.5 * n_vectors * self.count), n_vectors)
        for thread in range(self.n_threads):
            self.desk(thread).n_decided = 0
        self.dispatch(ceil_div(table.n_rows, LANES), table.n_rows * cycles)
        for thread in range(self.n_threads):
            decided += self.desk(thread).n_decided
        return <double>decided / table.n_rows

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Desk* desk = self.desk(thread)
        cdef const Frame* frame = &self.prepared.frame
        cdef vf* columns = desk.panel + PANEL_HEADER + frame.n_words
        cdef Py_ssize_t rows[2 * MOST_LANES]
        cdef Py_ssize_t index, lane, n_rows
        cdef unsigned wild
        for index in range(first, last):
            n_rows = min(LANES, self.table.n_rows - index * LANES)
            for lane in range(2 * LANES):
                rows[lane] = min(index * LANES + lane, self.table.n_rows - 1)
            for lane in range(n_rows if self.scaling else 0):
                self.scale_row(rows[lane])
            wild = pack_panel(frame, self.table, rows, False, columns, desk.panel)
            desk.panel[ERROR] += splat(TINY)
            self.prepared.write_floors(desk.panel, n_rows, desk.floors)
            for lane in range(n_rows):
                self.search_row(
                    rows[lane], desk.floors + lane * self.prepared.floor_stride(),
                    wild >> lane & 1, desk,
                )

    cdef inline void scale_row(self, Py_ssize_t row) noexcept nogil:
        (<double*>self.table.scales)[row] = inverse_length(self.table, row)
        if self.table.scales[row] == 0:  # it has no direction, which is the caller's business
            self.table.suspect = True

    cdef void search_row(self, Py_ssize_t row, float* floors, bint wild, Desk* desk) noexcept nogil:
        cdef const Frame* frame = &self.prepared.frame
        cdef Shortlist shortlist = empty_shortlist(desk.room, self.count)
        cdef double square, reach
        cdef Py_ssize_t j
        read_row(self.table, row, desk.point)
        if wild:
            self.table.suspect = True
            for j in range(self.prepared.n_centers):
                offer(&shortlist, self.prepared.distance_to(j, desk.point), j)
        else:
            square = point_distance(desk.point, frame.origin, frame.n_columns)
            square = self.prepared.lowered_square(square)
            fold_vectors(<vf*>floors, self.prepared.n_vectors, desk.least, self.bucket_vectors)
            self.decide(floors, self.first_level(<float>square, desk), &shortlist, desk)
            settle(&shortlist)
            # Rounding keeps order, so a floor beyond the rounded reach is beyond the true one.
            reach = shortlist.last.distance * (frame.unit * frame.unit) - square
            self.decide(floors, <float>reach, &shortlist, desk)
        self.answer(row, &shortlist)

    cdef inline float first_level(self, float square, Desk* desk) noexcept nogil:
        """A level with at least `count` floors within it, and few more."""
        cdef Py_ssize_t n_vectors = ceil_div(BUCKETS_PER_PLACE * self.count, LANES)
        cdef vf* least = <vf*>desk.listed
        n_vectors = 1 if self.count == 1 else min(n_vectors, self.bucket_vectors)
        fold_vectors(desk.least, self.bucket_vectors, least, n_vectors)
        if self.count == 1:
            return lowest(least[0])
        return level_holding(least, n_vectors, self.count, square)

    cdef void decide(
        self, float* floors, float level, Shortlist* shortlist, Desk* desk
    ) noexcept nogil:
        """Offer the centres whose floors are within the level, and strike those floors out."""
        cdef Py_ssize_t i, j, n_buckets = 0, n_listed = 0, n_centers = self.prepared.n_centers
        cdef Py_ssize_t n_vectors = self.bucket_vectors
        cdef const vf* least = desk.least
        cdef int32_t* buckets = desk.buckets
        cdef int32_t* listed = desk.listed
        cdef unsigned within
        for i in range(n_vectors):
            within = bits(less(splat(level), least[i])) ^ all_lanes()
            n_buckets = list_lanes(within, i * LANES, buckets, n_buckets)
        for i in range(n_buckets):
            j = buckets[i]
            while j < n_centers:
                listed[n_listed] = j
                n_listed += floors[j] <= level
                j += n_vectors * LANES
        for i in range(n_listed):
            if i + 1 < n_listed:
                prefetch_row(&self.prepared.centers.table, listed[i + 1])
            floors[listed[i]] = NAN
            offer(shortlist, self.prepared.distance_to(listed[i], desk.point), listed[i])
        desk.n_decided += n_listed


cdef inline void fold_vectors(
    const vf* values, Py_ssize_t count, vf* least, Py_ssize_t step
) noexcept nogil:
    """Write, for each i below `step`, the least of vectors i, i + step, i + 2 step and so on."""
    cdef Py_ssize_t i, at
    cdef vf held, other
    for i in range(step):
        held, other, at = values[i], values[i], i + step
        while at + step < count:
            held, other = lower(held, values[at]), lower(other, values[at + step])
            at += 2 * step
        least[i] = lower(lower(held, values[at]) if at < count else held, other)


cdef float level_holding(
    const vf* values, Py_ssize_t n_vectors, Py_ssize_t count, float square
) noexcept nogil:
    """A level with `count` values within it, and few more.

    With `square` added a level is a squared distance, whose bits are searched: upward from the
    least value in ever longer strides, then by halves.
    """
    cdef vf least
    fold_vectors(values, n_vectors, &least, 1)
    cdef float start = max(lowest(least) + square, <float>0), level, found = INFINITY
    cdef int32_t low = (<int32_t*>&start)[0] & 0x7fffffff, high = (<int32_t*>&found)[0], middle
    cdef int32_t stride = 1 << 22
    cdef Py_ssize_t i, within
    while low < high:
        middle = low + min(stride, (high - low) // 2)
        level, within = (<float*>&middle)[0] - square, n_vectors * LANES
        for i in range(n_vectors):
            within -= count_bits(bits(less(splat(level), values[i])))
        if within < count:
            low, stride = middle + 1, min(2 * stride, 1 << 29)
        else:
            high, found = middle, level
            if within <= count + count // 8:
                break
    return found
