cimport cython
from onlinenb.core.reading.bag cimport Bag
from onlinenb.core.storage.vocabulary cimport Span

cdef enum:
    MOST_SPANS = 4096  # tokens that are read of a text
    LONGEST = 32  # letters that are read of a word, for its pieces
    CACHED = 8192  # words whose pieces' rows are kept
    CACHED_PIECES = 12

cdef struct Pieces:
    unsigned int words_epoch, epoch
    int word, size
    int rows[CACHED_PIECES]

@cython.final
cdef class Grams:
    cdef bytes text
    cdef const char* utf8
    cdef Span spans[MOST_SPANS]
    cdef Py_ssize_t size, first_word
    cdef unsigned int words_epoch
    cdef Pieces* cache
    cdef object store
    cdef take(self, str text)
    cdef put_words(self, Bag bag)
    cdef put_pairs(self, Bag bag)
    cdef put_pieces(self, Bag bag)
    cdef cut_word(self, Span* span, Bag bag, Pieces* known)
