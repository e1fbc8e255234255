cimport cython
from onlinenb.core.reading.bag cimport Bag
from onlinenb.core.reading.tokeniser cimport Span

cdef enum:
    MOST_SPANS = 4096  # tokens that are read of a text
    LONGEST = 32  # letters that are read of a word, for its pieces

@cython.final
cdef class Grams:
    cdef str text
    cdef const char* utf8
    cdef Span spans[MOST_SPANS]
    cdef Py_ssize_t size
    cdef take(self, str text)
    cdef put_words(self, Bag bag)
    cdef put_pairs(self, Bag bag)
    cdef put_pieces(self, Bag bag)
