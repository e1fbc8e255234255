# A field may have facets: fields of its own, whose values are derived from its.
cdef enum:
    HOUR, WEEKDAY, MEAN_ITEM, WORD_PAIRS, WORD_PIECES, VALUE_PIECES, CODE, PRESENCE, FACETS
