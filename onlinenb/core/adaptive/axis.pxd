cimport cython
from onlinenb.core.channel cimport Channel
from onlinenb.core.event cimport Entry, Event
from onlinenb.core.sizes cimport AXIS_CELLS, AXIS_PLACES, GRIDS, SAMPLE_SIZE

cdef enum:
    ABSENT = AXIS_CELLS
    ALONE = GRIDS - 1  # the grid of a number that is paired with nothing
    NOWHERE = 128  # the group of an absent value, which puts any pair's cell past its grid

@cython.final
cdef class Axis:
    cdef readonly Channel channel
    cdef double cuts[AXIS_CELLS]
    cdef unsigned char cells[SAMPLE_SIZE]
    cdef unsigned char groups[GRIDS][AXIS_PLACES]
    cdef Py_ssize_t sides[GRIDS]
    cdef Py_ssize_t group[GRIDS]
    cdef Py_ssize_t cell, entry, place
    cdef bint is_numeric, moved
    cdef double evenness
    cdef Py_ssize_t cell_of(self, double x) noexcept
    cdef void locate(self, Event event) noexcept
    cdef double unevenness(self, const int* slots, Py_ssize_t n) noexcept
    cdef void cut(self, const double* values, Py_ssize_t n) noexcept
    cdef void cut_numbers(self, const double* x, Py_ssize_t n) noexcept
    cdef void cut_categories(self, const double* x, Py_ssize_t n) noexcept
    cdef void derive(self) noexcept
    cdef renumber(self, object rows)

cdef double reading(Event event, Entry* entry) noexcept
