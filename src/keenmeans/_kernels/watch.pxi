# Knowing that an array is unchanged without reading it.
#
# An array that only its owner's dictionary refers to can be edited by nobody: a view would refer to
# it too. It is then sealed until the owner next hands it out. No method here lets go of the GIL, so
# each is atomic. A free-threaded Python has no reference count that can be read in one step, so
# there nothing is sealed and every call compares.

cdef extern from "Python.h":
    const bint FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"
    Py_ssize_t references "Py_REFCNT" (object)
    bint PyBuffer_IsContiguous(const Py_buffer*, char order)


cdef bint same_array(array, copy) except -1:
    """Whether two arrays are contiguous, laid out alike and equal bit for bit."""
    cdef Py_buffer first, second
    if not isinstance(array, np.ndarray) or array.dtype != copy.dtype or array.shape != copy.shape:
        return False
    PyObject_GetBuffer(array, &first, PyBUF_STRIDES)
    PyObject_GetBuffer(copy, &second, PyBUF_STRIDES)
    cdef char order = b"C" if PyBuffer_IsContiguous(&second, b"C") else b"F"
    cdef bint same = PyBuffer_IsContiguous(&first, order) and not memcmp(
        first.buf, second.buf, first.len
    )
    PyBuffer_Release(&first)
    PyBuffer_Release(&second)
    return same


cdef bint hides_its_memory(array) except -1:
    """Whether this array is the only way to its values."""
    if type(array) is not np.ndarray:
        return False
    base = array.base
    if base is None:
        return array.flags.owndata
    return references(base) == 2 and hides_its_memory(base)  # the array's, and `base`


@cython.final
cdef class Watch:
    """Holds what was made from a copy of the array `state[name]`, for as long as they are equal."""

    cdef str name
    cdef tuple kept  # the copy and what was made, replaced as one
    cdef object sealed
    cdef bint was_writeable

    def __init__(self, str name):
        self.name, self.kept = name, (None, None)

    def __del__(self):
        self.unseal()

    def keep(self, copy, made):
        """`copy` must be contiguous, and never change."""
        self.unseal()
        with cython.critical_section(self):
            self.kept = copy, made

    cpdef made_from(self, array):
        """What was made, or None if this array is not what it was made from."""
        with cython.critical_section(self):
            copy, made = self.kept
        return made if copy is not None and same_array(array, copy) else None

    cpdef unseal(self):
        """Call it when handing out the array, while holding a reference to it."""
        if self.sealed is not None:
            if self.was_writeable:
                self.sealed.setflags(True)
            self.sealed = None

    def current(self, dict state):
        """What was made, or None if the array is no longer what it was made from."""
        array = state.get(self.name)
        if array is self.sealed and array is not None:
            return self.kept[1]
        self.unseal()
        made = self.made_from(array)
        if made is None or FREE_THREADED:
            return made
        if references(array) == 2 and hides_its_memory(array):  # the dictionary's, and `array`
            # Read-only, so that an edit that goes round the owner is refused and not missed.
            self.sealed, self.was_writeable = array, array.flags.writeable
            array.setflags(False)
        return made
