from onlinenb.core.classes cimport Classes
from onlinenb.core.clock cimport Clock
from onlinenb.core.event cimport Value
from onlinenb.core.storage.class_table cimport ClassTable
from onlinenb.core.storage.table cimport Table
from onlinenb.core.storage.vocabulary cimport Vocabulary

cdef class Likelihood:
    cdef Classes classes
    cdef Clock clock
    cdef readonly Table table
    cdef readonly ClassTable cells
    cdef list tables
    cdef readonly Py_ssize_t horizons
    cdef Table new_table(self, Py_ssize_t rows, Py_ssize_t blocks)
    cdef new_cells(self, Py_ssize_t blocks, double dense_share)
    cdef widen(self, Py_ssize_t width)
    cpdef changed(self)
    cdef learn(self, Value* value, Py_ssize_t c, double* w)
    cdef holds(self, Value* value, Py_ssize_t c, double w)
    cdef unlearn(self, Value* value, Py_ssize_t c, double* w)
    cdef score(self, Value* value, double* scores)
    cdef learn_column(self, Vocabulary vocabulary, double* x, long long* c, double* w, Py_ssize_t n)
    cdef score_column(self, Vocabulary vocabulary, double* x, double* scores, Py_ssize_t n, bint gaps)
    cdef rescale(self, Py_ssize_t h, Py_ssize_t first, Py_ssize_t end, double factor)
    cdef keep(self, const int* places)
