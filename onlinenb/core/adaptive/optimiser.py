"""AdaGrad (Duchi et al. 2011), the one way in which any of AdaptiveNB's weights learns.

The squared gradients fade at each step, so that the weights never stop following the stream.
"""

import cython
from cython import p_const_float, p_double, p_float
from cython.cimports.libc.math import sqrtf
from cython.cimports.onlinenb.core.sizes import LANES


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def step(squares: p_float, gradient: cython.float, damping: cython.float) -> cython.float:
    """How far a weight moves at a rate of 1. `damping` keeps its first steps small."""
    floor: cython.float = 1e-12  # clear of slow subnormal arithmetic
    memory: cython.float = 0.999
    squares[0] = memory * squares[0] + gradient * gradient + floor
    return gradient / sqrtf(squares[0] + damping)


def descend_lanes(
    weights: p_float,
    gradients: p_const_float,
    rates: p_const_float,
    rate: cython.float,
    damping: cython.float,
) -> cython.void:
    """A weight for each lane, followed by their squared gradients."""
    own = cython.declare("float[LANES]")
    squares = cython.declare("float[LANES]")
    for k in range(LANES):
        held: cython.float = weights[LANES + k]
        own[k] = weights[k] + rate * rates[k] * step(cython.address(held), gradients[k], damping)
        squares[k] = held
    for k in range(LANES):
        weights[k], weights[LANES + k] = own[k], squares[k]


def descend(
    weight: p_double, squares: p_double, gradient: cython.float, rate: cython.float
) -> cython.void:
    held: cython.float = squares[0]
    weight[0] += rate * step(cython.address(held), gradient, 1.0)
    squares[0] = held
