from onlinenb.core.reading.bag cimport Bag

cdef tokenise(str text, Bag bag)
cdef double count_words(str text) except -1
