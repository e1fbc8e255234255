from onlinenb.core.reading.bag cimport Bag
from onlinenb.core.storage.vocabulary cimport Span

# What a character is to the tokeniser, and so what a token is.
cdef enum:
    SPACE = 1
    LETTER, DIGIT, UNSPACED, SYMBOL
    MARK  # extends whatever it follows
    JOINER  # as a mark, and glues the next emoji on
    FLAG  # half of one

cdef Py_ssize_t code_at(const char* utf8, Py_ssize_t* at) noexcept
cdef Py_ssize_t cut(const char* utf8, Py_ssize_t size, Py_ssize_t* at, bint parts_digits, Span* spans, Py_ssize_t most) except -1
cdef tokenise(str text, Bag bag)
cdef double count_words(str text) except -1
