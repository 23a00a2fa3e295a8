# The cheapest ways out of each cluster, in memory that grows with the rows and not with n K.
#
# A row's gap to another cluster is what moving there would add to the weighted SSE. A route from
# one cluster to another lists the `depth` members with the least gaps, and has a floor under the
# gaps of the others. A cluster has `n_routes` routes, and a ceiling: the price up to which none of
# its members would rather be in a cluster that no route leads to. Prices only rise while labels
# are balanced, so a ceiling stays true. Whatever runs out is measured again.

# A row stays put unless it gains this share of its cost and price, which is rounding. Repeated rows
# that are spread over several clusters would otherwise all flock to one.
cdef double ROUNDING = 2.0 ** -50


cdef struct Exit:
    double gap
    Py_ssize_t index  # of a row; of a cluster, while routes are chosen


cdef struct Exits:
    double head  # no gap is less, listed or not
    double floor  # no unlisted gap is less
    int32_t count
    int32_t target


cdef inline void shortlist(Exits* kept, Exit* exits, Py_ssize_t depth, Exit new) noexcept nogil:
    """Keep the least gaps, in order. Of equal ones, the earliest."""
    cdef Py_ssize_t at = kept.count
    if at < depth:
        kept.count += 1
    elif new.gap < exits[at - 1].gap:
        at -= 1
        kept.floor = exits[at].gap
    else:
        kept.floor = min(kept.floor, new.gap)
        return
    while at and exits[at - 1].gap > new.gap:
        exits[at] = exits[at - 1]
        at -= 1
    exits[at] = new
    kept.head = exits[0].gap


cdef inline bint is_repeat(const Table* table, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Py_ssize_t count = 0, other_count = 0
    cdef const char* values = stored_values(table, a, &count)
    cdef const char* others = stored_values(table, b, &other_count)
    if count != other_count or weight_of(table, a) != weight_of(table, b):
        return False
    if count and table.starts:
        if memcmp(table.columns + table.starts[a], table.columns + table.starts[b], 4 * count):
            return False
    return not (count and memcmp(values, others, count * item_size(table.kind)))


cdef inline unsigned negative_lanes(vd values) noexcept nogil:
    """Bit 2 i + 1 is the sign of lane i. A NaN may have either."""
    cdef vi sign = shift_left(splat_int(1), 31)
    return bits(same(int_bits(from_doubles(values)) & sign, sign)) & 0xAAAA


cdef struct Cluster:
    Py_ssize_t size
    Py_ssize_t first  # its members form a ring
    Py_ssize_t unvisited  # in this pass
    double ceiling


cdef struct Link:
    Py_ssize_t next
    Py_ssize_t previous


cdef class Routes(Costs):
    cdef Py_ssize_t n_routes, depth, round_rows
    cdef Cluster* clusters
    cdef Link* links
    cdef Exits* routes
    cdef Exit* exits
    cdef Exit* ranking
    cdef Scratch floors  # of the routes of the cluster being visited, by target
    cdef double* least_gaps
    cdef double* price
    cdef double* own  # each row's distance to its centre
    cdef int32_t* row_labels
    cdef uint8_t* moved  # by the last pass
    cdef bint relabelling
    cdef readonly object labels, distances
    cdef readonly int64_t n_distances, n_widenings  # the work done

    cdef int set_up_routes(self, Py_ssize_t n_routes, Py_ssize_t depth) except -1:
        cdef Py_ssize_t n = self.table.n_rows, k = self.k, route
        self.n_routes, self.depth = n_routes, depth
        self.labels, self.distances = np.resize(np.arange(k, dtype="i4"), n), empty(n)
        cdef int32_t[::1] labels = self.labels
        cdef double[::1] distances = self.distances
        self.row_labels, self.own = &labels[0], &distances[0]
        self.clusters = <Cluster*>self.reserve(k * sizeof(Cluster))
        self.links = <Link*>self.reserve(n * sizeof(Link))
        self.moved = <uint8_t*>self.reserve(n)
        self.routes = <Exits*>self.reserve(k * n_routes * sizeof(Exits))
        self.exits = <Exit*>self.reserve(k * n_routes * depth * sizeof(Exit))
        self.ranking = <Exit*>self.reserve(n_routes * sizeof(Exit))
        self.least_gaps = <double*>self.reserve(8 * k)
        self.price = <double*>self.reserve_zeros(8 * (k + DOUBLE_LANES))
        self.floors = self.reserve_each(self.n_threads, self.n_panels * sizeof(vd))
        for route in range(k * n_routes):
            self.routes[route].target = (route // n_routes + 1 + route % n_routes) % k
        return 0

    @cython.final
    cdef inline int count_distances(self, Py_ssize_t count) except -1 nogil:
        self.n_distances += count
        return self.spend(count * self.data.row_cycles)

    @cython.final
    cdef inline void join(self, Py_ssize_t row) noexcept nogil:
        cdef Cluster* cluster = &self.clusters[self.row_labels[row]]
        if cluster.size:
            self.links[row] = Link(cluster.first, self.links[cluster.first].previous)
            self.links[self.links[row].previous].next = self.links[cluster.first].previous = row
        else:
            cluster.first, self.links[row] = row, Link(row, row)
        cluster.size += 1

    @cython.final
    cdef inline void leave(self, Py_ssize_t row) noexcept nogil:
        cdef Cluster* cluster = &self.clusters[self.row_labels[row]]
        cdef Link link = self.links[row]
        self.links[link.previous].next, self.links[link.next].previous = link.next, link.previous
        if cluster.first == row:
            cluster.first = link.next
        cluster.size -= 1

    @cython.final
    cdef int gather(self, bint only_moved) except -1:
        """Form the rings afresh, in the order of the rows."""
        cdef Py_ssize_t j, row
        with nogil:
            for j in range(self.k):
                self.clusters[j].size = 0
            for row in range(self.table.n_rows):
                if not only_moved or self.moved[row]:
                    self.join(row)
                    self.spend(10)
        return 0

    @cython.final
    cdef int relabel(self) except -1:
        """Put each row where cost plus price is least, and list the exits of those that stay."""
        cdef Py_ssize_t j
        for j in range(self.k):
            self.clusters[j].ceiling = INFINITY
        for j in range(self.k * self.n_routes):
            self.routes[j] = Exits(INFINITY, INFINITY, 0, self.routes[j].target)
        self.gather(False)
        return self.visit(True)

    @cython.final
    cdef int list_newcomers(self) except -1:
        self.gather(True)
        self.visit(False)
        return self.gather(False)

    @cython.final
    cdef int visit(self, bint relabelling) except -1:
        """Go round all rings, a task for each, in rounds short enough for Ctrl-C."""
        cdef double row_cycles = self.k * self.data.row_cycles
        cdef Py_ssize_t j, longest = 0
        self.relabelling = relabelling
        self.round_rows = 1 + <Py_ssize_t>(SLICE_CYCLES / row_cycles)
        for j in range(self.k):
            self.clusters[j].unvisited = self.clusters[j].size
            self.n_distances += self.clusters[j].size * self.k
            longest = max(longest, self.clusters[j].size)
        while longest > 0:
            self.dispatch(self.k, self.k * min(longest, self.round_rows) * row_cycles)
            longest -= self.round_rows
        return 0

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t j, row, count, _
        cdef double* distances
        cdef double* floors = <double*>block_of(self.floors, thread)
        cdef bint complete = self.n_routes == self.k - 1
        for j in range(first, last):
            if complete:
                self.copy_floors(j, floors)
            row, count = self.clusters[j].first, min(self.clusters[j].unvisited, self.round_rows)
            for _ in range(count):
                prefetch_row(self.table, self.links[row].next)
                prefetch(&self.links[self.links[row].next])
                distances = self.distances_from(row, thread)
                if not (self.relabelling and self.choose(row, j, distances)):
                    if complete:
                        self.list_exits_under(floors, row, j, distances)
                    else:
                        self.list_exits(row, j, distances)
                row = self.links[row].next
            self.clusters[j].first = row
            self.clusters[j].unvisited -= count

    @cython.final
    cdef inline bint choose(
        self, Py_ssize_t row, Py_ssize_t home, const double* distances
    ) noexcept nogil:
        """Label a row; true if it moves."""
        cdef const double* price = self.price
        cdef double weight = weight_of(self.table, row), cost = weight * distances[home]
        cdef double least = cost + price[home] - ROUNDING * (cost + fabs(price[home]))
        cdef Py_ssize_t j, best = home
        cdef vi signs = splat_int(0)
        cdef vd paid
        for j in range(self.n_panels):
            paid = splat_double(weight) * (<const vd*>distances)[j] + (<const vd*>price)[j]
            signs |= int_bits(from_doubles(paid - splat_double(least)))
        for j in range(self.k if negative_lanes(as_doubles(float_bits(signs))) else 0):
            cost = weight * distances[j] + price[j]
            if cost < least:
                best, least = j, cost
        self.row_labels[row], self.moved[row] = best, best != home
        return best != home

    @cython.final
    cdef void list_exits(self, Py_ssize_t row, Py_ssize_t home, double* distances) noexcept nogil:
        """Take note of a new member. Spoils `distances`."""
        cdef Py_ssize_t j, n_routes = self.n_routes, depth = self.depth
        cdef Exits* routes = self.routes + home * n_routes
        cdef Exit* exits = self.exits + home * n_routes * depth
        cdef double weight = weight_of(self.table, row), own = distances[home], gap, ceiling
        self.own[row] = own
        for j in range(n_routes):
            gap = weight * (distances[routes[j].target] - own)
            if gap < routes[j].floor:
                shortlist(&routes[j], exits + j * depth, depth, Exit(gap, row))
        if n_routes == self.k - 1:
            return
        distances[home], ceiling = NAN, self.clusters[home].ceiling  # NaN is never less
        for j in range(n_routes):
            distances[routes[j].target] = NAN
        for j in range(self.k):
            gap = weight * (distances[j] - own) + self.price[j]
            if gap < ceiling:
                self.clusters[home].ceiling = ceiling = gap

    @cython.final
    cdef inline Py_ssize_t direct_route(self, Py_ssize_t home, Py_ssize_t target) noexcept nogil:
        """Where every cluster has a route to every other."""
        return home * self.n_routes + target - home - 1 + (self.k if target < home else 0)

    @cython.final
    cdef void copy_floors(self, Py_ssize_t home, double* floors) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.n_panels * DOUBLE_LANES):
            floors[j] = -INFINITY
            if j < self.k and j != home:
                floors[j] = self.routes[self.direct_route(home, j)].floor

    @cython.final
    cdef inline void list_exits_under(
        self, double* floors, Py_ssize_t row, Py_ssize_t home, const double* distances
    ) noexcept nogil:
        """`list_exits` a vector at a time, which needs routes to all clusters."""
        cdef double weight = weight_of(self.table, row), own = distances[home], gap
        cdef Py_ssize_t panel, j, route, depth = self.depth
        cdef Exits* kept
        cdef unsigned under
        cdef vd gaps
        self.own[row] = own
        for panel in range(self.n_panels):
            gaps = splat_double(weight) * ((<const vd*>distances)[panel] - splat_double(own))
            under = negative_lanes(gaps - (<const vd*>floors)[panel])
            while under:
                j = panel * DOUBLE_LANES + first_bit(under) // 2
                gap, under = weight * (distances[j] - own), under & (under - 1)
                if gap < floors[j]:
                    route = self.direct_route(home, j)
                    kept = &self.routes[route]
                    shortlist(kept, self.exits + route * depth, depth, Exit(gap, row))
                    floors[j] = kept.floor

    @cython.final
    cdef int move(self, Py_ssize_t row, Py_ssize_t target) except -1 nogil:
        """The routes of its old cluster drop the row when they are next used."""
        self.leave(row)
        self.row_labels[row] = target
        self.join(row)
        self.list_exits(row, target, self.distances_from(row, 0))
        return self.count_distances(self.k)

    @cython.final
    cdef inline int freshen(self, Py_ssize_t home, Py_ssize_t route) except -1 nogil:
        """Make the route's first exit that of a present member, and `head` its gap."""
        cdef Exits* kept = &self.routes[route]
        cdef Exit* exits = self.exits + route * self.depth
        cdef Py_ssize_t gone = 0
        while gone < kept.count and self.row_labels[exits[gone].index] != home:
            gone += 1
        if gone == kept.count:
            return self.refill(home, kept, exits)
        if gone:
            kept.count -= gone
            memmove(exits, exits + gone, kept.count * sizeof(Exit))
            kept.head = exits[0].gap
        return 0

    @cython.final
    cdef int refill(self, Py_ssize_t home, Exits* kept, Exit* exits) except -1 nogil:
        cdef Py_ssize_t row = self.clusters[home].first, ahead = row, _
        cdef double known = kept.floor, gap
        kept[0] = Exits(INFINITY, INFINITY, 0, kept.target)
        for _ in range(min(self.clusters[home].size, <Py_ssize_t>ROW_LOOKAHEAD)):
            ahead = self.links[ahead].next
        for _ in range(self.clusters[home].size):
            prefetch_row(self.table, ahead)
            prefetch(&self.own[ahead])
            gap = distance(self.table, row, &self.centers, kept.target) - self.own[row]
            gap *= weight_of(self.table, row)
            self.count_distances(1)
            if gap < kept.floor:
                shortlist(kept, exits, self.depth, Exit(gap, row))
                if kept.count == self.depth and exits[self.depth - 1].gap <= known:
                    # Ties fill the list. The next refill goes on from here.
                    kept.floor, self.clusters[home].first = known, row
                    break
            row, ahead = self.links[row].next, self.links[ahead].next
        return 0

    @cython.final
    cdef int widen(self, Py_ssize_t home, const Py_ssize_t* surplus) except -1 nogil:
        """Find `least_gaps` to all clusters, and route to the cheapest; on ties, to the needy."""
        cdef Py_ssize_t row = self.clusters[home].first, last = -1, j, rank, needy, _
        cdef double* least = self.least_gaps
        cdef double* distances
        cdef double weight, own
        cdef Exits best = Exits(INFINITY, INFINITY, 0, 0)
        self.n_widenings += 1
        for j in range(self.k):
            least[j] = INFINITY
        for _ in range(self.clusters[home].size):
            if last < 0 or self.own[row] != self.own[last] or not is_repeat(self.table, row, last):
                distances, last = self.distances_from(row, 0), row
                weight, own = weight_of(self.table, row), self.own[row]
                for j in range(self.k):
                    least[j] = min(least[j], weight * (distances[j] - own))
                self.count_distances(self.k)
            self.spend(self.data.row_cycles)
            row = self.links[row].next
        for needy in range(1, -1, -1):
            for j in range(self.k):
                if j != home and (surplus[j] < 0) == needy:
                    shortlist(&best, self.ranking, self.n_routes, Exit(least[j] + self.price[j], j))
        self.clusters[home].ceiling = best.floor
        for rank in range(self.n_routes):
            j = self.ranking[rank].index
            self.routes[home * self.n_routes + rank] = Exits(least[j], least[j], 0, j)
        return 0

    @cython.final
    cdef Py_ssize_t route_to(self, Py_ssize_t home, Py_ssize_t target, double gap) noexcept nogil:
        """If there is none, it replaces the dearest. No member's gap to there is below `gap`."""
        cdef Py_ssize_t route, dearest = home * self.n_routes
        cdef double cost, most = -INFINITY
        if self.n_routes == self.k - 1:
            return self.direct_route(home, target)
        for route in range(home * self.n_routes, (home + 1) * self.n_routes):
            if self.routes[route].target == target:
                return route
            cost = self.routes[route].head + self.price[self.routes[route].target]
            if cost > most:
                dearest, most = route, cost
        self.clusters[home].ceiling = min(self.clusters[home].ceiling, most)
        self.routes[dearest] = Exits(gap, gap, 0, target)
        return dearest
