from onlinenb.core.batch.rows cimport Rows
from onlinenb.core.engine cimport Engine

cpdef str route(Engine engine, Rows rows, Py_ssize_t labels)
