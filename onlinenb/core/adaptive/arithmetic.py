"""Quick logs and exponentials. They are rough, but the same on every processor."""

import cython
from cython import Py_ssize_t as Int
from cython import p_const_double, p_double, p_float
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy


def take_logs(x: p_float, n: Int) -> cython.void:
    """Natural logs to within 2e-4, in place, in a form that compilers vectorise.

    A float's bits, read as an integer, are a broken line through its log. A polynomial in the
    mantissa makes up the difference.
    """
    bits: cython.int = 0
    unit: cython.float = 1.0 / (1 << 23)
    slope: cython.float = 0.6931471805599453 / (1 << 23)
    one: cython.float = 1.0
    c0: cython.float = 0.30365
    c1: cython.float = -0.16406
    c2: cython.float = 0.05566
    for i in range(n):
        memcpy(cython.address(bits), x + i, 4)
        m: cython.float = cython.cast(cython.float, bits & 0x7FFFFF) * unit
        line: cython.float = cython.cast(cython.float, bits - 0x3F800000) * slope
        x[i] = line + m * (one - m) * (c0 + m * (c1 + m * c2))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def quick_exp(x: float) -> float:
    """To within 0.02%, for x from -30 to 0: the same idea, backwards."""
    result = 0.0
    power = x * 1.4426950408889634 + 1023.0
    whole: cython.longlong = cython.cast(cython.longlong, power)
    m = power - whole
    whole <<= 52
    memcpy(cython.address(result), cython.address(whole), 8)
    return result * (1.0 + m * (0.695557 + m * (0.226173 + m * 0.07827)))


def softmax(scores: p_const_double, allowed: p_const_double, count: Int, proba: p_double) -> float:
    """Among the classes for which `allowed` is positive. Gives the highest score.

    A class more than 30 nats behind gets nothing: no gradient could tell the difference.
    """
    if count == 2 and allowed[0] > 0 and allowed[1] > 0:  # a third of the cost
        behind: Int = scores[1] < scores[0]
        gap = scores[behind] - scores[1 - behind]
        odds = quick_exp(gap) if -30.0 < gap <= 0 else 0.0
        proba[1 - behind] = 1.0 / (1.0 + odds)
        proba[behind] = odds * proba[1 - behind]
        return scores[1 - behind]  # type: ignore[no-any-return]
    top, total = -INFINITY, 1e-300
    for c in range(count):
        top = max(top, scores[c] if allowed[c] > 0 else -INFINITY)
    for c in range(count):
        gap = scores[c] - top
        proba[c] = 0.0 if not (allowed[c] > 0 and gap > -30.0) else quick_exp(min(gap, 0.0))
        total += proba[c]
    total = 1.0 / total
    for c in range(count):
        proba[c] *= total
    return top
