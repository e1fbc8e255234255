from onlinenb.core.engine cimport Engine
from onlinenb.core.event cimport Event

cdef dict explain(Engine engine, Event event)
