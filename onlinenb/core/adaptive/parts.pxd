from onlinenb.core.adaptive.terms cimport Terms
from onlinenb.core.event cimport Event

cdef object evidence_by_feature(Terms terms, Event event, double* factors)
