"""Reading a decimal where it lies in a line, with no Python involved."""

import cython
from cython import Py_ssize_t as Int
from cython import p_const_char
from cython.cimports.libc.float import LDBL_MANT_DIG
from cython.cimports.libc.math import NAN

POWERS = cython.declare(cython.double[16], [10.0**k for k in range(16)])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def long_fraction(digits: cython.ulonglong, decimals: Int) -> float:
    """As programs write floats, with 17 digits. A long double holds both sides of the division
    exactly. Rounding that again is right unless it lies halfway between two floats; then NaN."""
    power: cython.longdouble = 1.0
    for _ in range(decimals // 9):
        power *= 1e9
    power *= POWERS[decimals % 9]
    exact: cython.longdouble = digits / power
    number: float = cython.cast(cython.double, exact)
    mirrored: cython.longdouble = exact + (exact - number)
    is_halfway: cython.bint = exact != number and cython.cast(cython.double, mirrored) == mirrored
    return NAN if is_halfway or (LDBL_MANT_DIG not in (64, 113)) else number


def leading_number(text: p_const_char, mark: Int, size: cython.pointer[Int]) -> float:
    """A sign, digits and a decimal mark; or NaN. Up to 15 digits, one division rounds exactly.

    Sets `size` to where they end.
    """
    negative: Int = text[0] == 45
    whole: cython.ulonglong = 0
    at: Int = negative
    while 48 <= text[at] <= 57:
        whole, at = 10 * whole + (text[at] - 48), at + 1
    digits: Int = at - negative
    at += text[at] == mark
    point: Int = at
    while 48 <= text[at] <= 57:
        whole, at = 10 * whole + (text[at] - 48), at + 1
    size[0] = at
    if not 0 < digits + at - point <= 15:
        zeros: Int = negative
        while text[zeros] == 48 or (zeros == point - 1 and text[zeros] == mark):
            zeros += 1
        significant: Int = at - zeros - (1 if zeros < point else 0)
        if significant > 19 or not 0 < at - point <= 27:
            return NAN
        return -long_fraction(whole, at - point) if negative else long_fraction(whole, at - point)
    number: float = cython.cast(cython.longlong, whole) * (1 - 2 * negative)
    number /= POWERS[at - point]
    return number  # type: ignore[no-any-return]
