# A Header is stored as it is laid out here, in 40 little-endian bytes.
cdef struct Header:
    long long serial
    double clock
    int id_size, raw_size
    short size, top, choice, majority, previous, dialect, label, is_erased

cdef enum:
    GONE = -2  # the label of an event that was updated or erased
    INHERITED = -1  # the clock of a label that a former model learned

cdef struct Slot:
    long long position, older
    double clock
    unsigned int code
    short label, scored
