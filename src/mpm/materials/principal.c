// The spectral form of a symmetric tensor, in closed form and without eigenvectors. One principal value always stands
// apart from the other two, and P is the projector on its axis. In the plane across that axis, S is the difference of
// the other two projectors. A tensor with the same axes and the values v is then
//
//     m I + (v2 - m) P + (v0 - v1) / 2 S,      m = (v0 + v1) / 2.
//
// Only the lone value comes from the characteristic cubic, where it is well conditioned. The gap between the other two
// is the norm of what is left of the tensor, so equal values cost no digits: S is then arbitrary, but bounded.
#include "mpm/materials/principal.h"

typedef struct {
    Wide lone[TENSOR];  // P
    Wide split[TENSOR]; // S, times `size`
    Wide size, inverse_size;
} Axes;

// The tensor is mean I + scale N, where N has no trace and tr N^2 = 6. Its values then solve x^3 - 3 x = det N.
typedef struct {
    Wide mean, scale, inverse_scale;
    Wide normal[TENSOR], cofactors[TENSOR];
    Wide root, inverse_slope;
} Cubic;

// The deviator comes from differences, so that its trace is small beside itself, and not just beside the mean.
KERNEL void centre(const Wide e[TENSOR], Cubic *restrict cubic) {
    const real third = (real)(1. / 3);
    const Wide x = (e[XX] - e[ZZ]) * third, y = (e[YY] - e[ZZ]) * third;
    const Wide deviator[TENSOR] = {2 * x - y, e[XY], e[XZ], 2 * y - x, e[YZ], -(x + y)};
#pragma GCC unroll 6
    for (int c = 0; c < TENSOR; c++)
        cubic->normal[c] = deviator[c];
    cubic->mean = e[ZZ] + (x + y);
    cubic->scale = wide_sqrt(tensor_half_square(deviator) * third);
    cubic->inverse_scale = wide_keep(1 / cubic->scale, cubic->scale != 0);
}

// Leaves det N in the place of the root.
KERNEL void normalise(Cubic *cubic) {
    Wide *n = cubic->normal, *cofactors = cubic->cofactors;
#pragma GCC unroll 6
    for (int c = 0; c < TENSOR; c++)
        n[c] *= cubic->inverse_scale;
    cofactors[XX] = n[YY] * n[ZZ] - n[YZ] * n[YZ];
    cofactors[XY] = n[XZ] * n[YZ] - n[XY] * n[ZZ];
    cofactors[XZ] = n[XY] * n[YZ] - n[XZ] * n[YY];
    cofactors[YY] = n[XX] * n[ZZ] - n[XZ] * n[XZ];
    cofactors[YZ] = n[XY] * n[XZ] - n[YZ] * n[XX];
    cofactors[ZZ] = n[XX] * n[YY] - n[XY] * n[XY];
    cubic->root = n[XX] * cofactors[XX] + n[XY] * cofactors[XY] + n[XZ] * cofactors[XZ];
}

// The lone root has the sign of det N and the size 2 cos(acos(r) / 3), with r = |det N| / 2. A fit gives four digits of
// it, and each of Newton's steps doubles them.
KERNEL void solve(Cubic *cubic) {
    const Wide determinant = cubic->root, size = wide_abs(determinant), r = size / 2;
    Wide x = (real)1.73213 + r * ((real)0.33066 + r * ((real)-0.08138 + r * (real)0.01864));
    for (int step = 0; step < REAL_BYTES / 4; step++)
        x -= (x * (x * x - 3) - size) / (3 * x * x - 3);
    cubic->root = wide_select(determinant < 0, -x, x);
    cubic->inverse_slope = 1 / (3 * x * x - 3);
}

// P is the adjugate of x I - N, over its trace. The other two values of N have the mean -x / 2.
KERNEL void deflate(const Cubic *restrict cubic, Axes *restrict axes) {
    const Wide x = cubic->root;
#pragma GCC unroll 6
    for (int c = 0; c < TENSOR; c++) {
        const Wide shifted = tensor_is_diagonal(c) ? cubic->normal[c] + x : cubic->normal[c];
        const Wide centred = tensor_is_diagonal(c) ? cubic->normal[c] + x / 2 : cubic->normal[c];
        axes->lone[c] = (cubic->cofactors[c] + x * shifted) * cubic->inverse_slope;
        axes->split[c] = centred - (real)1.5 * x * axes->lone[c];
    }
    axes->size = wide_sqrt(tensor_half_square(axes->split));
}

KERNEL void set_values(Wide middle, Wide half_gap, Wide lone, Axes *axes, Principal *principal) {
    axes->inverse_size = wide_keep(1 / axes->size, axes->size != 0);
    principal->strain[0] = middle + half_gap;
    principal->strain[1] = middle - half_gap;
    principal->strain[2] = lone;
    principal->has_yielded = (WideMask)(Wide){0};
}

KERNEL void decompose_in_space(const Matter lanes[], int count, Axes axes[], Principal principals[]) {
    Cubic cubics[PRINCIPAL_BATCH];
    for (int i = 0; i < count; i++)
        centre(lanes[i].strain, &cubics[i]);
    for (int i = 0; i < count; i++)
        normalise(&cubics[i]);
    for (int i = 0; i < count; i++)
        solve(&cubics[i]);
    for (int i = 0; i < count; i++)
        deflate(&cubics[i], &axes[i]);
    for (int i = 0; i < count; i++) {
        const Wide mean = cubics[i].mean, offset = cubics[i].scale * cubics[i].root;
        set_values(mean - offset / 2, cubics[i].scale * axes[i].size, mean + offset, &axes[i], &principals[i]);
    }
}

// The lone axis is z, and only XX and XY of S are kept.
KERNEL void decompose_in_plane(const Matter lanes[], int count, Axes axes[], Principal principals[]) {
    for (int i = 0; i < count; i++) {
        const Wide *e = lanes[i].strain, half_difference = (e[XX] - e[YY]) / 2;
        axes[i].split[XX] = half_difference;
        axes[i].split[XY] = e[XY];
        axes[i].size = wide_sqrt(half_difference * half_difference + e[XY] * e[XY]);
        set_values((e[XX] + e[YY]) / 2, axes[i].size, e[ZZ], &axes[i], &principals[i]);
    }
}

KERNEL void compose(int dim, const Axes *restrict axes, const Wide values[3], Wide tensor[restrict TENSOR]) {
    const Wide middle = (values[0] + values[1]) / 2, split = (values[0] - values[1]) / 2 * axes->inverse_size;
    if (dim == 2) {
        tensor[XX] = middle + split * axes->split[XX];
        tensor[YY] = middle - split * axes->split[XX];
        tensor[XY] = split * axes->split[XY];
        tensor[XZ] = tensor[YZ] = (Wide){0};
        tensor[ZZ] = values[2];
        return;
    }
    const Wide lone = values[2] - middle;
#pragma GCC unroll 6
    for (int c = 0; c < TENSOR; c++) {
        const Wide part = lone * axes->lone[c] + split * axes->split[c];
        tensor[c] = tensor_is_diagonal(c) ? middle + part : part;
    }
}

// A strain that is still elastic keeps its bits, so round-off cannot make a body creep.
KERNEL void respond_to_batch(int dim, const Response *response, Matter lanes[], int count) {
    Axes axes[PRINCIPAL_BATCH];
    Principal principals[PRINCIPAL_BATCH];
    if (dim == 2)
        decompose_in_plane(lanes, count, axes, principals);
    else
        decompose_in_space(lanes, count, axes, principals);
    response->answer(response, lanes, principals, count);
    for (int i = 0; i < count; i++) {
        compose(dim, &axes[i], principals[i].stress, lanes[i].stress);
        if (!wide_bits(principals[i].has_yielded))
            continue;
        Wide strain[TENSOR];
        compose(dim, &axes[i], principals[i].strain, strain);
#pragma GCC unroll 6
        for (int c = 0; c < TENSOR; c++)
            lanes[i].strain[c] = wide_select(principals[i].has_yielded, strain[c], lanes[i].strain[c]);
    }
}

void principal_respond(const Response *response, Matter lanes[], int count) {
    for (int first = 0; first < count; first += PRINCIPAL_BATCH) {
        const int size = count - first < PRINCIPAL_BATCH ? count - first : PRINCIPAL_BATCH;
        if (response->dim == 2)
            respond_to_batch(2, response, lanes + first, size);
        else
            respond_to_batch(3, response, lanes + first, size);
    }
}
