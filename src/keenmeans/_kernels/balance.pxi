# The labels of least weighted SSE that keep each cluster's size within limits.
#
# This is a minimum-cost flow, solved by successive shortest paths over the K clusters. Each cluster
# has a price, and each row is always where its cost plus the price is least. Each cluster also has
# a quota within the limits: the upper one if its price is above that of an extra node, the hub, and
# the lower one if it is below. Once every size equals its quota, those prices prove the labels
# optimal.
#
# Until then, a search from a node with a surplus finds the cheapest path to one with a shortfall,
# and raises prices just enough to make that path free. A step between clusters moves a row; a step
# to or from the hub raises or lowers a quota. Any first prices will do, and good ones leave little
# to move.

cdef struct Node:
    # In a search. Nodes below K are clusters, K is the hub, and K + 1 + j is the ceiling of j.
    double gap  # of the step that reaches it
    Py_ssize_t parent
    Py_ssize_t place  # in the heap


@cython.final
cdef class Balancer(Routes):
    """Call `start`, then `finish`, for each set of centres. Rows keep their labels on ties."""

    cdef Py_ssize_t least, most, n_queued, n_reached, sink
    cdef Py_ssize_t* quota
    cdef Py_ssize_t* surplus
    cdef Py_ssize_t* heap
    cdef Py_ssize_t* reached
    cdef Py_ssize_t* sources
    cdef Node* nodes
    cdef double* length  # of the shortest known path to each node
    cdef double radius  # nodes within it are settled
    cdef double shortest  # to a shortfall, which is at `sink`
    cdef readonly int64_t n_searches, n_settled, n_moves  # the work done

    def __init__(
        self,
        Data data,
        Py_ssize_t k,
        Py_ssize_t least,
        Py_ssize_t most,
        Py_ssize_t n_routes,
        Py_ssize_t depth,
    ):
        cdef Py_ssize_t node, n_nodes = 2 * k + 1
        self.set_up_costs(data, k)
        self.set_up_routes(n_routes, depth)
        self.least, self.most = least, most
        self.quota = <Py_ssize_t*>self.reserve(k * sizeof(Py_ssize_t))
        self.surplus = <Py_ssize_t*>self.reserve_zeros(n_nodes * sizeof(Py_ssize_t))
        self.heap = <Py_ssize_t*>self.reserve(n_nodes * sizeof(Py_ssize_t))
        self.reached = <Py_ssize_t*>self.reserve(n_nodes * sizeof(Py_ssize_t))
        self.sources = <Py_ssize_t*>self.reserve((k + 1) * sizeof(Py_ssize_t))
        self.nodes = <Node*>self.reserve(n_nodes * sizeof(Node))
        self.length = <double*>self.reserve(8 * n_nodes)
        for node in range(n_nodes):
            self.length[node] = INFINITY

    def start(self, centers, const double[::1] prices):
        """Label the rows at these prices. Returns the clusters' summed squared surplus."""
        cdef Py_ssize_t j, size, hub = self.k
        cdef double misfit = 0
        self.load(centers)
        for j in range(self.k):
            self.price[j] = prices[j]
        self.price[hub] = 0
        self.relabel()
        self.gather(False)
        self.surplus[hub] = 0
        for j in range(self.k):
            size = self.clusters[j].size
            if prices[j]:
                self.quota[j] = self.most if prices[j] > 0 else self.least
            else:
                self.quota[j] = min(max(size, self.least), self.most)
            self.surplus[j] = size - self.quota[j]
            self.surplus[hub] -= self.surplus[j]
            misfit += <double>self.surplus[j] * self.surplus[j]
        return misfit

    def finish(self):
        """Make `labels` optimal and `distances` theirs. Returns the prices that prove it."""
        self.list_newcomers()
        with nogil:
            self.drain()
        result = empty(self.k)
        cdef double[::1] prices = result
        cdef Py_ssize_t j
        for j in range(self.k):
            prices[j] = self.price[j] - self.price[self.k]
            if self.quota[j] < self.most if prices[j] > 0 else self.quota[j] > self.least:
                prices[j] = 0  # it was rounding
        return result

    cdef int drain(self) except -1 nogil:
        """The sources take turns, so that prices rise together and few rows move twice."""
        cdef Py_ssize_t i, source, n_left, n_sources = self.k + 1
        for i in range(n_sources):
            self.sources[i] = i
        while n_sources:
            n_left = 0
            for i in range(n_sources):
                source = self.sources[i]
                if self.surplus[source] > 0:
                    self.search(source)
                    self.send(source)
                    while self.is_free(source):
                        self.send(source)
                    self.sources[n_left] = source
                    n_left += 1
            n_sources = n_left
        return 0

    cdef int search(self, Py_ssize_t source) except -1 nogil:
        """Dijkstra's algorithm, on gaps that the prices make non-negative."""
        cdef Py_ssize_t i, node
        self.n_searches += 1
        self.n_queued = self.n_reached = 0
        self.shortest = INFINITY
        self.reach(source, 0, source, 0)
        while self.n_queued and self.length[self.heap[0]] < self.shortest:
            node = self.pop()
            self.radius = self.length[node]
            self.n_settled += 1
            if node < self.k:
                self.leave_cluster(node)
            elif node == self.k:
                self.leave_hub()
            else:
                self.pass_ceiling(node - self.k - 1)
        if self.shortest == INFINITY:
            with gil:
                raise ValueError("The inertia overflows float64; rescale X or the weights.")
        for i in range(self.n_reached):
            node = self.reached[i]
            if node <= self.k and self.length[node] < self.shortest:
                self.price[node] += self.shortest - self.length[node]
            self.length[node] = INFINITY
        return 0

    cdef int leave_cluster(self, Py_ssize_t home) except -1 nogil:
        cdef Py_ssize_t route, target
        cdef const double* price = self.price
        cdef const double* lengths = self.length
        cdef const Exits* routes = self.routes
        cdef double here = lengths[home], paid = price[home], length
        if self.quota[home] < self.most:
            self.step(home, self.k, 0)
        for route in range(home * self.n_routes, (home + 1) * self.n_routes):
            target = routes[route].target
            length = here + (routes[route].head + (price[target] - paid))
            if length < min(lengths[target], self.shortest) and lengths[target] > here:
                self.freshen(home, route)
                self.step(home, target, routes[route].head)
        length = here + max(self.clusters[home].ceiling - paid, 0.0)
        if length < self.shortest:
            self.reach(self.k + 1 + home, length, home, 0)
        return self.spend(20 * self.n_routes)

    cdef int leave_hub(self) except -1 nogil:
        cdef Py_ssize_t j
        for j in range(self.k):
            if self.quota[j] > self.least:
                self.step(self.k, j, 0)
        return self.spend(20 * self.k)

    cdef int pass_ceiling(self, Py_ssize_t home) except -1 nogil:
        cdef Py_ssize_t j
        self.widen(home, self.surplus)
        for j in range(self.k):
            self.step(home, j, self.least_gaps[j])
        return 0

    cdef inline void step(self, Py_ssize_t start, Py_ssize_t end, double gap) noexcept nogil:
        cdef double length = self.length[start] + (gap + (self.price[end] - self.price[start]))
        if length < self.radius:  # by rounding only
            length = self.radius
        if length < self.length[end] and length < self.shortest:
            self.reach(end, length, start, gap)

    cdef void reach(
        self, Py_ssize_t node, double length, Py_ssize_t parent, double gap
    ) noexcept nogil:
        cdef Py_ssize_t at = self.nodes[node].place
        self.nodes[node].parent, self.nodes[node].gap = parent, gap
        if self.surplus[node] < 0:
            self.sink, self.shortest = node, length
            return
        if self.length[node] == INFINITY:
            self.reached[self.n_reached], at = node, self.n_queued
            self.n_reached += 1
            self.n_queued += 1
        self.length[node] = length
        while at and self.precedes(node, self.heap[(at - 1) // 2]):
            self.put(self.heap[(at - 1) // 2], at)
            at = (at - 1) // 2
        self.put(node, at)

    cdef Py_ssize_t pop(self) noexcept nogil:
        self.n_queued -= 1
        cdef Py_ssize_t top = self.heap[0], last = self.heap[self.n_queued], at = 0, child = 1
        while child < self.n_queued:
            if child + 1 < self.n_queued and self.precedes(self.heap[child + 1], self.heap[child]):
                child += 1
            if not self.precedes(self.heap[child], last):
                break
            self.put(self.heap[child], at)
            at, child = child, 2 * child + 1
        self.put(last, at)
        return top

    cdef inline bint precedes(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """On ties the ceilings, which are dear to pass, come last."""
        return self.length[a] < self.length[b] or (self.length[a] == self.length[b] and a < b)

    cdef inline void put(self, Py_ssize_t node, Py_ssize_t at) noexcept nogil:
        self.heap[at], self.nodes[node].place = node, at

    cdef Py_ssize_t route_into(self, Py_ssize_t end) except -1 nogil:
        """The route, made fresh, of the path's step to this cluster from another."""
        cdef Py_ssize_t start = self.nodes[end].parent
        cdef Py_ssize_t route = self.route_to(start, end, self.nodes[end].gap)
        self.freshen(start, route)
        return route

    cdef int send(self, Py_ssize_t source) except -1 nogil:
        """Pass one unit of surplus along the path, last step first."""
        cdef Py_ssize_t end = self.sink, start
        self.surplus[source] -= 1
        self.surplus[end] += 1
        while end != source:
            start = self.nodes[end].parent
            if end == self.k:
                self.quota[start] += 1
            elif start == self.k:
                self.quota[end] -= 1
            else:
                self.move(self.exits[self.route_into(end) * self.depth].index, end)
                self.n_moves += 1
            end = start
        return 0

    cdef int is_free(self, Py_ssize_t source) except -1 nogil:
        """Whether the path is needed again and costs nothing, as with repeated rows."""
        cdef Py_ssize_t end = self.sink, start
        if not self.surplus[source] > 0 > self.surplus[end]:
            return False
        while end != source:
            start = self.nodes[end].parent
            if end == self.k:
                if self.quota[start] == self.most:
                    return False
            elif start == self.k:
                if self.quota[end] == self.least:
                    return False
            elif self.routes[self.route_into(end)].head > self.nodes[end].gap:
                return False
            end = start
        return True
