# The screen: approximate squared distances from a panel of rows to a list of centres.
#
# With s a score plus the row's `square`, and r the centres' relative error, the true distance
# lies between sqrt(s) * (1 - r) - margin and sqrt(s + doubt) * (1 + r) + margin.

cdef enum:
    WIDEST_TILE = 10  # lists of centres are padded by this many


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


cdef inline void screen_tile(
    const vf* panel,
    Py_ssize_t n_words,
    const char* records,
    const int32_t* listed,
    vf* scores,
    Ranking* ranking,
    Encoding encoding,
    Py_ssize_t width,
) noexcept nogil:
    """The micro-kernel: one panel against `width` centres, whose words are broadcast."""
    cdef const Record* tile[WIDEST_TILE]
    cdef vf squares[WIDEST_TILE]
    cdef vi dots[WIDEST_TILE]
    cdef const vi* words = <const vi*>(panel + PANEL_HEADER)
    cdef const int32_t* others
    cdef vf gap, score
    cdef Py_ssize_t at = 0, i
    for i in range(width):
        tile[i] = <const Record*>(records + listed[i] * (sizeof(Record) + 4 * n_words))
        squares[i] = splat(0)
        dots[i] = splat_int(tile[i].offset if encoding == INT8 else 0)
    while at < n_words:
        for i in range(width):
            others = <const int32_t*>(tile[i] + 1) + at
            if encoding == FLOAT32:
                gap = float_bits(words[at]) - float_bits(splat_int(others[0]))
                squares[i] = fused(gap, gap, squares[i])
            elif encoding == INT16:
                dots[i] = dot_shorts(dots[i], words[at], splat_int(others[0]))
            else:
                dots[i] = dot_more_bytes(
                    dots[i], words[at], splat_int(others[0]), words[at + 1], splat_int(others[1])
                )
        at += 2 if encoding == INT8 else 1
    for i in range(width):
        score = squares[i]
        if encoding != FLOAT32:
            score = to_float(dots[i]) * splat(tile[i].factor)
            score = fused(score, panel[SCALE], splat(tile[i].square))
        scores[i] = score
        rank(ranking, score, listed[i])


cdef inline Ranking screen_as(
    const vf* panel,
    Py_ssize_t n_words,
    const char* records,
    const int32_t* listed,
    Py_ssize_t count,
    vf* scores,
    Encoding encoding,
) noexcept nogil:
    cdef Ranking ranking = no_ranking()
    while count > WIDEST_TILE or 6 < count <= 8:
        screen_tile(panel, n_words, records, listed, scores, &ranking, encoding, 8)
        listed, scores, count = listed + 8, scores + 8, count - 8
    if count > 8:
        screen_tile(panel, n_words, records, listed, scores, &ranking, encoding, WIDEST_TILE)
    elif count > 4:
        screen_tile(panel, n_words, records, listed, scores, &ranking, encoding, 6)
    elif count > 2:
        screen_tile(panel, n_words, records, listed, scores, &ranking, encoding, 4)
    elif count > 0:
        screen_tile(panel, n_words, records, listed, scores, &ranking, encoding, 2)
    return ranking


cdef inline Ranking screen(
    const Frame* frame,
    const vf* panel,
    const char* records,
    const int32_t* listed,
    Py_ssize_t count,
    vf* scores,
) noexcept nogil:
    """Write a score for each listed centre and return the two lowest of each lane."""
    if frame.encoding == FLOAT32:
        return screen_as(panel, frame.n_words, records, listed, count, scores, FLOAT32)
    if HAS_BYTE_DOT and frame.encoding == INT8:
        return screen_as(panel, frame.n_words, records, listed, count, scores, INT8)
    return screen_as(panel, frame.n_words, records, listed, count, scores, INT16)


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
