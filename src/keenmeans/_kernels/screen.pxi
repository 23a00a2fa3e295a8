# The screen: approximate squared distances from a panel of rows to a list of centres.
#
# With s a score plus the row's `square`, and r the centres' relative error, the true distance
# lies between sqrt(s) * (1 - r) - margin and sqrt(s + doubt) * (1 + r) + margin.

cdef enum:
    WIDEST_TILE = 10  # lists of centres are padded by this many
    MOST_FETCHED = 64  # cache lines with one tile; more would wait for each other


cdef struct Ranking:
    vf best
    vf second
    vi index  # of the best


cdef struct Allowance:
    vf square
    vf doubt
    vf margin


cdef inline Allowance allowance_of(const vf* panel, Encoding encoding, float r) noexcept nogil:
    cdef vf square = splat(0) if encoding == FLOAT32 else panel[LENGTH] * panel[LENGTH]
    return Allowance(
        square * splat(1 - DOT_ROUNDING),
        square * splat(6 * DOT_ROUNDING),
        # |c'| <= |x'| + |x' - c'| turns a centre's error into one of the row and the distance.
        fused(panel[LENGTH], splat(r - <float>0.999 * ROOT_ROUNDING), panel[ERROR]),
    )


cdef inline vf screened_distance(vf score, vf square) noexcept nogil:
    return root(higher(score + square, splat(0)))


cdef inline Ranking no_ranking() noexcept nogil:
    cdef Ranking ranking
    ranking.best = ranking.second = splat(INFINITY)
    ranking.index = splat_int(0)
    return ranking


cdef inline void rank(Ranking* ranking, vf score, int32_t index) noexcept nogil:
    ranking.index = pick_int(less(score, ranking.best), splat_int(index), ranking.index)
    ranking.second = lower(ranking.second, higher(score, ranking.best))
    ranking.best = lower(ranking.best, score)


cdef struct Screening:
    # One panel, or two that share each word of a centre.
    const vf* panels[2]
    vf* scores[2]
    Ranking rankings[2]
    Stretch ahead  # fetched a little with each tile, so that the arithmetic hides the wait


cdef inline void screen_tile(
    const vf** panels,
    Py_ssize_t n_words,
    const char* records,
    const int32_t* listed,
    vf** scores,
    Ranking* rankings,
    Encoding encoding,
    Py_ssize_t height,
    Py_ssize_t width,
) noexcept nogil:
    """The micro-kernel: `height` panels against `width` centres, whose words are broadcast."""
    cdef const Record* tile[WIDEST_TILE]
    cdef vf squares[2 * WIDEST_TILE]
    cdef vi dots[2 * WIDEST_TILE]
    cdef const vi* words
    cdef const int32_t* others
    cdef vf gap, score
    cdef Py_ssize_t at = 0, i, h, cell
    for i in range(width):
        tile[i] = <const Record*>(records + listed[i] * (sizeof(Record) + 4 * n_words))
        for h in range(height):
            squares[h * width + i] = splat(0)
            dots[h * width + i] = splat_int(tile[i].offset if encoding == INT8 else 0)
    while True:
        for i in range(width):
            others = <const int32_t*>(tile[i] + 1) + at
            for h in range(height):
                words, cell = <const vi*>(panels[h] + PANEL_HEADER) + at, h * width + i
                if encoding == FLOAT32:
                    gap = float_bits(words[0]) - float_bits(splat_int(others[0]))
                    squares[cell] = fused(gap, gap, squares[cell])
                elif encoding == INT16:
                    dots[cell] = dot_shorts(dots[cell], words[0], splat_int(others[0]))
                else:
                    dots[cell] = dot_more_bytes(
                        dots[cell], words[0], splat_int(others[0]), words[1], splat_int(others[1])
                    )
        at += 2 if encoding == INT8 else 1
        if at == n_words:
            break
    for i in range(width):
        for h in range(height):
            score = squares[h * width + i]
            if encoding != FLOAT32:
                score = to_float(dots[h * width + i]) * splat(tile[i].factor)
                score = fused(score, panels[h][SCALE], splat(tile[i].square))
            scores[h][i] = score
            rank(&rankings[h], score, listed[i])


cdef inline void screen_as(
    Screening* job,
    Py_ssize_t n,
    const char* records,
    const int32_t* listed,
    Py_ssize_t count,
    Encoding encoding,
    Py_ssize_t height,
) noexcept nogil:
    cdef const vf* panels[2]
    cdef vf* scores[2]
    cdef Ranking rankings[2]
    cdef const char* ahead = job.ahead.start
    cdef const char* end = ahead + job.ahead.size
    cdef Py_ssize_t h, _line, width = 8 if height == 1 or LANES == 16 else 4  # sums fit registers
    cdef Py_ssize_t n_lines = 1 + <uint32_t>(job.ahead.size * width // 64) // <uint32_t>count
    for h in range(height):
        panels[h], scores[h], rankings[h] = job.panels[h], job.scores[h], no_ranking()
    while count > width + 2 or width - 2 < count <= width:
        for _line in range(min(n_lines, <Py_ssize_t>MOST_FETCHED) if ahead < end else 0):
            prefetch(ahead)
            ahead += 64
        screen_tile(panels, n, records, listed, scores, rankings, encoding, height, width)
        listed, count = listed + width, count - width
        for h in range(height):
            scores[h] += width
    if count > width:
        screen_tile(panels, n, records, listed, scores, rankings, encoding, height, width + 2)
    elif count > 4 and width > 4:
        screen_tile(panels, n, records, listed, scores, rankings, encoding, height, 6)
    elif count > 2 and width > 4:
        screen_tile(panels, n, records, listed, scores, rankings, encoding, height, 4)
    elif count > 0:
        screen_tile(panels, n, records, listed, scores, rankings, encoding, height, 2)
    for h in range(height):
        job.rankings[h] = rankings[h]


cdef inline void screen(
    const Frame* frame,
    Screening* job,
    const char* records,
    const int32_t* listed,
    Py_ssize_t count,
    Py_ssize_t height,
) noexcept nogil:
    """Write a score for each listed centre, and the two lowest of each lane."""
    if frame.encoding == FLOAT32:
        screen_as(job, frame.n_words, records, listed, count, FLOAT32, height)
    elif HAS_BYTE_DOT and frame.encoding == INT8:
        screen_as(job, frame.n_words, records, listed, count, INT8, height)
    else:
        screen_as(job, frame.n_words, records, listed, count, INT16, height)


cdef inline void pad_list(int32_t* listed, Py_ssize_t count, int32_t padding) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(WIDEST_TILE):
        listed[count + i] = padding


cdef int32_t* list_all(Buffers owner, Py_ssize_t count) except NULL:
    cdef int32_t* listed = <int32_t*>owner.reserve(4 * (count + WIDEST_TILE))
    cdef Py_ssize_t j
    for j in range(count):
        listed[j] = j
    pad_list(listed, count, count)
    return listed


cdef inline double screen_cycles(const Frame* frame) noexcept nogil:
    """For one panel and one centre."""
    return 3 + 0.6 * frame.n_words
