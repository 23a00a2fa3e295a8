# Cheap stand-ins for dense points, and the error of each. docs/architecture.md has the proofs.
#
# A point x is centred and rescaled (the Frame), then stored as x': float32, or int16 or int8
# times a scale of its own. A panel holds LANES points, one per lane, as 32-bit words.

cdef enum:
    # The vectors that start a panel.
    ERROR = 0  # at least |x - x'|
    LENGTH = 1  # |x'|
    SCALE = 2
    PANEL_HEADER = 3

cdef enum:
    EACH_BYTE = 0x01010101


cdef inline vf measure_columns(const vf* columns, Py_ssize_t d, vf* peak) noexcept nogil:
    """Return each lane's length and write its largest magnitude."""
    cdef vf square = splat(0), largest = splat(0)
    cdef const vf* four
    cdef Py_ssize_t group
    for group in range(ceil_div(d, 4)):
        four = columns + 4 * group
        square += (
            fused(four[0], four[0], four[1] * four[1]) + fused(four[2], four[2], four[3] * four[3])
        )
        largest = higher(
            largest,
            higher(
                higher(absolute(four[0]), absolute(four[1])),
                higher(absolute(four[2]), absolute(four[3])),
            ),
        )
    peak[0] = largest
    return root(square)


cdef inline vf byte_extent(
    const Frame* frame, const vf* columns, vf peak, bint of_centers
) noexcept nogil:
    """The magnitude that maps to 127.

    Where four products share 16 bits, rows get 7 bits, and a centre's four magnitudes may add up
    to 254, or 256 after rounding: 127 * 256 < 2^15.
    """
    cdef const vf* eight
    cdef Py_ssize_t pair, i
    if not of_centers:
        return peak * splat(127.0 / 63) if BYTE_SUMS_SATURATE else peak
    for pair in range(frame.n_words // 2 if BYTE_SUMS_SATURATE else 0):
        for i in range(2):
            eight = columns + 8 * pair + 2 * i
            peak = higher(peak, splat(0.5) * (
                absolute(eight[0]) + absolute(eight[1]) + absolute(eight[4]) + absolute(eight[5])
            ))
    return peak


cdef inline void quantize(
    const Frame* frame, const vf* columns, vf extent, Encoding encoding, bint biased, vf* panel
) noexcept nogil:
    """Round to integers: `extent` maps to 127, or to 32000 so that dots fit int32."""
    cdef float levels = 127 if encoding == INT8 else 32000
    cdef vf inverse = splat(levels) / higher(extent, splat(TINY))
    cdef vf scaled, gap, word_lost, lost = splat(0), scale = splat(1) / inverse
    cdef vi whole, word, square = splat_int(0)
    cdef uint32_t bias = <uint32_t>BYTE_BIAS * EACH_BYTE
    cdef int width = 32 // encoding
    cdef Py_ssize_t at, part
    for at in range(frame.n_words):
        word, word_lost = splat_int(0), splat(0)
        for part in range(<Py_ssize_t>encoding):
            scaled = columns[at * encoding + part] * inverse
            whole = to_int(scaled)
            gap = scaled - to_float(whole)
            word_lost = fused(gap, gap, word_lost)
            word |= shift_left(whole & splat_int((1 << width) - 1), part * width)
        if encoding == INT8:
            lost += word_lost
            square = dot_bytes(square, absolute_bytes(word), absolute_bytes(word))
            if biased and BYTE_BIAS:
                word = (word ^ splat_int(bias)) & splat_int(2 * bias - EACH_BYTE)
        else:
            square = dot_shorts(square, word, word)
        panel[PANEL_HEADER + at] = float_bits(word)
    if encoding == INT16:
        lost = splat(<float>0.25 * <float>frame.n_columns)
    panel[SCALE] = scale
    panel[LENGTH] = scale * root(to_float(square))
    panel[ERROR] = fused(scale * root(lost), splat(1.01), panel[LENGTH] * splat(2.0 ** -20))


cdef unsigned pack_panel(
    const Frame* frame,
    const Table* table,
    const Py_ssize_t* rows,
    bint of_centers,
    vf* columns,
    vf* panel,
) noexcept nogil:
    """Encode LANES points. Return the lanes that were too long, or not finite."""
    cdef float limit = CENTER_LIMIT if of_centers else ROW_LIMIT
    cdef vf peak
    cdef Py_ssize_t at
    load_columns(frame, table, rows, columns)
    cdef vf length = measure_columns(columns, frame.n_columns, &peak)
    cdef vm tame = less(length, splat(limit))
    if bits(tame) != all_lanes():
        for at in range(frame.n_columns):
            columns[at] = pick(tame, columns[at], splat(0 if at else limit / 2))
        length = measure_columns(columns, frame.n_columns, &peak)
    if frame.encoding == FLOAT32:
        for at in range(frame.n_columns):
            panel[PANEL_HEADER + at] = columns[at]
        panel[SCALE], panel[LENGTH], panel[ERROR] = splat(1), length, length * splat(2.0 ** -23)
    elif HAS_BYTE_DOT and frame.encoding == INT8:
        if LANES < 8:  # the last pair of words can end past the vectors that were loaded
            for at in range(frame.n_columns, INT8 * frame.n_words):
                columns[at] = splat(0)
        peak = byte_extent(frame, columns, peak, of_centers)
        quantize(frame, columns, peak, INT8, not of_centers, panel)
    else:
        quantize(frame, columns, length, INT16, False, panel)
    return ~bits(tame) & all_lanes()


cdef Scratch reserve_packing_room(Buffers owner, const Frame* frame, int n_threads) except *:
    """For each thread two panels, then a vector for each column."""
    cdef Py_ssize_t n_vectors = 2 * (PANEL_HEADER + frame.n_words)
    n_vectors += round_up(frame.n_columns, MOST_LANES)
    return owner.reserve_each(n_threads, n_vectors * sizeof(vf))


cdef struct Stretch:
    const char* start
    Py_ssize_t size


@cython.final
cdef class PackedRows(Buffers):
    """The panels of all rows: kept for many passes, or packed afresh in each.

    Panel p holds slots p * LANES onward. Slot s is row s until the rows are sorted.
    Slots past the end repeat the last one.
    """

    cdef Data data
    cdef Framing framing
    cdef Frame frame
    cdef Py_ssize_t n_panels, panel_size
    cdef vf* panels
    cdef Scratch scratch
    cdef Py_ssize_t* order
    cdef bint filled
    cdef readonly Py_ssize_t n_sorts

    def __init__(self, Data data, Framing framing, bint keep):
        self.data, self.framing, self.frame = data, framing, framing.frame
        self.n_panels = ceil_div(data.table.n_rows, LANES)
        self.panel_size = PANEL_HEADER + self.frame.n_words
        self.scratch = reserve_packing_room(self, &self.frame, data.n_threads)
        if keep:
            self.panels = <vf*>self.reserve(self.n_panels * self.panel_size * sizeof(vf))

    @property
    def encoding(self):
        return self.frame.encoding

    cdef double packing_cycles(self) noexcept nogil:
        """Per panel, in the next pass."""
        return 0 if self.filled else 100 + 8.0 * self.frame.n_columns

    cdef inline Py_ssize_t row_at(self, Py_ssize_t slot) noexcept nogil:
        slot = min(slot, self.data.table.n_rows - 1)
        return self.order[slot] if self.order else slot

    cdef inline const vf* panel(self, Py_ssize_t index, int thread) noexcept nogil:
        if self.filled:
            return self.panels + index * self.panel_size
        return self.pack(index, thread)

    cdef inline Stretch source_of(self, Py_ssize_t index, Py_ssize_t count) noexcept nogil:
        """The memory that these panels will be read from, if it is in one piece."""
        cdef const Table* table = &self.data.table
        cdef Py_ssize_t size = table.n_columns * item_size(table.kind)
        count = min(count, self.n_panels - index)
        if count > 0 and self.filled:
            size = self.panel_size * sizeof(vf)
            return Stretch(<const char*>self.panels + index * size, count * size)
        if count > 0 and not self.order and table.row_stride == size:
            return Stretch(dense_row(table, index * LANES), count * LANES * size)
        return Stretch(table.values, 0)

    cdef const vf* pack(self, Py_ssize_t index, int thread) noexcept nogil:
        cdef vf* scratch = <vf*>block_of(self.scratch, thread)
        cdef vf* panel = scratch + index % 2 * self.panel_size
        if self.panels:
            panel = self.panels + index * self.panel_size
        cdef Py_ssize_t rows[2 * MOST_LANES]
        cdef Py_ssize_t lane
        for lane in range(2 * LANES):
            rows[lane] = self.row_at(index * LANES + lane)
        cdef unsigned wild = pack_panel(
            &self.frame, &self.data.table, rows, False, scratch + 2 * self.panel_size, panel
        )
        panel[ERROR] += splat(8 * TINY)  # the centres' share too
        while wild:
            (<float*>&panel[ERROR])[first_bit(wild)] = INFINITY
            self.data.table.suspect = True
            wild &= wild - 1
        return panel

    cdef void finish_pass(self) noexcept nogil:
        self.filled = self.panels != NULL


cdef struct Record:
    # One packed centre; its words follow.
    float factor  # -2 * scale
    float square  # |c'|^2, lowered by DOT_ROUNDING
    int32_t offset  # undoes the bias of a row's bytes
    float error
    float length


@cython.final
cdef class PackedCenters(Job):
    """A record per centre, and one more, infinitely far, to pad tiles."""

    cdef Framing framing
    cdef Scratch scratch
    cdef Table table
    cdef char* records
    cdef Py_ssize_t count, record_size
    cdef float relative_error  # of any centre, plus the rounding of the screen's own arithmetic

    def __init__(self, Framing framing, Py_ssize_t count, int n_threads):
        self.framing, self.count, self.n_threads = framing, count, n_threads
        self.scratch = reserve_packing_room(self, &framing.frame, n_threads)
        self.record_size = sizeof(Record) + 4 * framing.frame.n_words
        self.records = <char*>self.reserve((count + 1) * self.record_size)
        cdef Record* padding = self.record(count)
        memset(padding, 0, self.record_size)
        padding.square = INFINITY
        if framing.frame.encoding == FLOAT32:
            (<float*>(padding + 1))[0] = INFINITY

    cdef inline Record* record(self, Py_ssize_t index) noexcept nogil:
        return <Record*>(self.records + index * self.record_size)

    cdef int load(self, const double* centers) except -1 nogil:
        return self.load_table(table_of(centers, self.count, self.framing.frame.n_columns))

    cdef int load_table(self, Table centers) except -1 nogil:
        cdef Py_ssize_t j, d = centers.n_columns
        cdef float worst = 0
        cdef Record* record
        self.table = centers
        self.dispatch(ceil_div(self.count, LANES), self.count * (20 + 1.5 * d))
        for j in range(self.count):
            record = self.record(j)
            if record.error > 4 * TINY and record.error > worst * record.length:
                worst = record.error / record.length
        self.relative_error = worst + ROOT_ROUNDING
        return 0

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef vf* panel = <vf*>block_of(self.scratch, thread)
        cdef vf* columns = panel + PANEL_HEADER + self.framing.frame.n_words
        cdef Py_ssize_t rows[2 * MOST_LANES]
        cdef Py_ssize_t index, lane
        for index in range(first, last):
            for lane in range(2 * LANES):
                rows[lane] = min(index * LANES + lane, self.count - 1)
            pack_panel(&self.framing.frame, &self.table, rows, True, columns, panel)
            self.write_records(panel, index * LANES, min(LANES, self.count - index * LANES))

    cdef void write_records(self, vf* panel, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t lane, at, n_words = self.framing.frame.n_words
        cdef vi* words = <vi*>(panel + PANEL_HEADER)
        cdef vi excess = splat_int(0)
        cdef Record* record
        if BYTE_BIAS and self.framing.frame.encoding == INT8:
            for at in range(n_words):
                excess = dot_bytes(excess, splat_int(<uint32_t>BYTE_BIAS * EACH_BYTE), words[at])
        for lane in range(count):
            record = self.record(first + lane)
            record.factor = -2 * (<float*>&panel[SCALE])[lane]
            record.length = (<float*>&panel[LENGTH])[lane]
            record.square = record.length * record.length * (1 - DOT_ROUNDING)
            record.offset = -(<int32_t*>&excess)[lane]
            record.error = (<float*>&panel[ERROR])[lane]
            for at in range(n_words):
                (<int32_t*>(record + 1))[at] = (<int32_t*>words)[at * LANES + lane]
