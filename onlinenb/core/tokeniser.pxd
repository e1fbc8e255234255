from onlinenb.core.value cimport Value

cdef tokenise(str text, Value bag)
cdef double count_words(str text) except -1
