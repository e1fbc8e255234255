# A Header is stored as it is laid out here, in 40 little-endian bytes.
cdef struct Header:
    long long serial
    double clock
    int id_size, raw_size
    short size, top, choice, majority, previous, dialect, label, spare

cdef struct Slot:
    long long position, older
    double clock
    unsigned int code
    short label, scored
