// The drag on a small sphere, and its effect over a step. With w = u - v the slip between the fluid and the sphere,
//
//     dw/dt = -k w + b,    k = f(Re) / tau,    tau = (its density / the fluid's) d^2 / (18 nu),    Re = |w| d / nu,
//
// where b is the fluid's acceleration along the path, less gravity. Stokes has f = 1. Schiller and Naumann have
// f = 1 + 0.15 Re^0.687, until that meets the constant drag coefficient 0.44 near Re = 1000.
//
// For constant k and b the solution is exact, whatever z = k dt is:
//
//     w(dt) = exp(-z) w(0) + p1 b dt,      mean w = p1 w(0) + p2 b dt,      p1 = (1 - exp(-z)) / z,  p2 = (1 - p1) / z.
//
// Taking k at the mean slip makes that second order for any law, and gives a steady slip its exact value.
#pragma once

#include "core/wide_math.h"

typedef enum { DRAG_STOKES, DRAG_SCHILLER_NAUMANN } DragLaw;

// A register of spheres.
typedef struct {
    DragLaw law;
    Wide stokes_rate, reynolds_per_speed;
} Drag;

typedef struct {
    Wide rate, exponent; // k, and d log(k) / d log(|w|)
} DragRate;

KERNEL DragRate drag_rate(const Drag *drag, const Wide slip[3], int dim) {
    if (drag->law == DRAG_STOKES)
        return (DragRate){drag->stokes_rate};
    Wide square = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++)
        square += slip[axis] * slip[axis];
    const Wide reynolds = drag->reynolds_per_speed * wide_sqrt(square), exponent = wide_fill((real)0.687);
    const Wide excess = (real)0.15 * wide_power(reynolds, exponent), turbulent = (real)(0.44 / 24) * reynolds;
    return (DragRate){drag->stokes_rate * wide_max(1 + excess, turbulent),
                      wide_select(turbulent > 1 + excess, wide_fill(1), exponent * excess / (1 + excess))};
}

// exp(-z), p1 and p2.
typedef struct {
    Wide left, first, second;
} Decay;

KERNEL Decay decay_over(Wide z) {
    const WideMask is_short = z < EXP_TAIL_RANGE;
    const Wide second = wide_exp_tail(-z), first = 1 - z * second;
    const Decay short_step = {1 - z * first, first, second};
    if (wide_all(is_short))
        return short_step;
    const Wide left = wide_exp(-z), inverse = 1 / z, mean = (1 - left) * inverse;
    return (Decay){wide_select(is_short, short_step.left, left), wide_select(is_short, first, mean),
                   wide_select(is_short, second, (1 - mean) * inverse)};
}

// `push` is b dt.
KERNEL Wide decay_mean(const Decay *decay, Wide slip, Wide push) {
    return decay->first * slip + decay->second * push;
}

KERNEL Wide decay_end(const Decay *decay, Wide slip, Wide push) {
    return decay->left * slip + decay->first * push;
}

// The rate that belongs to its own mean slip, by Newton's method from a guess, in the lanes of `unsettled`. The mean
// slip falls about as k^-(1 - p1), so a short step needs one round.
KERNEL Wide drag_solve(const Drag *drag, const Wide slip[3], const Wide push[3], real dt, Wide rate, WideMask unsettled,
                       int dim) {
    enum { MOST_ROUNDS = 40 };
    const real tolerance = 1e-3F;
    if (drag->law == DRAG_STOKES)
        return drag->stokes_rate;
    for (int round = 0; round < MOST_ROUNDS && !wide_all(~unsettled); round++) {
        const Decay decay = decay_over(rate * dt);
        Wide mean[3];
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            mean[axis] = decay_mean(&decay, slip[axis], push[axis]);
        const DragRate found = drag_rate(drag, mean, dim);
        const Wide feedback = found.exponent * (1 - decay.first);
        const Wide change = (found.rate - rate) * rate / (rate + feedback * found.rate);
        rate += wide_keep(change, unsettled);
        unsettled &= feedback * wide_abs(change) > tolerance * rate;
    }
    return rate;
}
