from onlinenb.core.engine cimport Engine

cdef dict explain(Engine engine)
