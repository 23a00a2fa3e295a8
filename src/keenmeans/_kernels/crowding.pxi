# How many threads to use while other processes want the same cores. No result depends on it.
#
# A parallel region ends when its last thread does, and one that the system has put aside holds up
# the rest for milliseconds. So the team keeps an account of the time that it saves and loses. When
# the account is overdrawn the team is halved, and after a rest it is doubled again.

cdef extern from *:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #else
    #define omp_get_num_procs() 1
    #endif
    """
    int omp_get_num_procs() nogil

cdef int N_CORES = omp_get_num_procs()

# In seconds.
cdef double MOST_CREDIT = 0.02  # pays for the stray stalls of an idle machine
cdef double FIRST_CREDIT = 0.001  # pays for waking the threads
cdef double SHORTEST_REST = 0.02  # doubled while each new trial fails
cdef double LONGEST_REST = 1.0


cdef struct Crowding:
    # Shared without a lock: a lost update only changes when a team is next tried.
    int halvings
    double credit
    double rest
    double rested_at


cdef Crowding crowding = Crowding(0, FIRST_CREDIT, SHORTEST_REST, 0)


cdef inline int affordable_team(int wanted) noexcept nogil:
    cdef int halvings = crowding.halvings
    if not 1 < wanted <= N_CORES:  # a larger team is the user's own choice, and does not spin
        return wanted
    if halvings and perf_counter() > crowding.rested_at:
        crowding.halvings = halvings = halvings - 1
        crowding.rested_at = perf_counter() + crowding.rest
    return max(wanted >> halvings, 1)


cdef inline void account_for(double saved) noexcept nogil:
    """Enter what a region saved over one thread doing it all; a loss is negative."""
    crowding.credit = min(crowding.credit + saved, MOST_CREDIT)
    if crowding.credit == MOST_CREDIT:
        crowding.rest = SHORTEST_REST
    elif crowding.credit < 0:
        crowding.halvings = min(crowding.halvings + 1, 10)
        crowding.credit, crowding.rested_at = FIRST_CREDIT, perf_counter() + crowding.rest
        crowding.rest = min(2 * crowding.rest, LONGEST_REST)
