// With the increment f = dt grad(v), the impulse on a node is -dt sum of w V0 tau(f) r 4 / h^2, where tau is
// Kirchhoff's stress.
//
// A particle's tangent is the derivative of tau by the symmetric part of f. Differences of the material's own answers
// give it, so every law has its consistent tangent: hardening, viscosity and the stiffening by stress included. It is
// then made symmetric and positive. What that changes, and the turning of the stress, are left to Newton's iteration.
#include "mpm/solid/tangent.h"

#include "core/memory.h"

#include <stdlib.h>

// The least stiffness, as a share of the material's elastic modulus.
static const real SOFTEST = 1e-5F;

// The components that do work. Those of plane strain come first.
static const struct { int row, column; } COMPONENTS[TENSOR] = {{0, 0}, {1, 1}, {0, 1}, {2, 2}, {0, 2}, {1, 2}};

KERNEL int component_count(int dim) {
    return dim * (dim + 1) / 2;
}

// The place of an entry in the lower triangle of a symmetric matrix.
KERNEL int packed(int a, int b) {
    return a < b ? b * (b + 1) / 2 + a : a * (a + 1) / 2 + b;
}

KERNEL Wide stress_component(const Matter *matter, int a) {
    return matter->stress[tensor_index(COMPONENTS[a].row, COMPONENTS[a].column)];
}

KERNEL Wide *stresses_at(const Tangent *tangent, int64_t row, int dim) {
    return tangent->stresses + row / LANES * component_count(dim);
}

KERNEL float *moduli_at(const Tangent *tangent, int64_t row, int entry, int dim) {
    return tangent->moduli + row * packed(component_count(dim), 0) + (ptrdiff_t)entry * LANES;
}

double tangent_bytes(int dim) {
    return (double)(component_count(dim) * sizeof(real) + packed(component_count(dim), 0) * sizeof(float));
}

void tangent_destroy(Tangent *tangent) {
    free(tangent->stresses);
    free(tangent->moduli);
}

void tangent_begin(Tangent *tangent, double dt) {
    const Continuum *continuum = &tangent->solid->continuum;
    const size_t rows = (size_t)wide_round_up(continuum->population.store.rows.count);
    const int count = component_count(continuum->dim);
    tangent->dt = (real)dt;
    if (rows <= tangent->capacity)
        return;
    tangent_destroy(tangent);
    tangent->capacity = rows + rows / 2;
    tangent->stresses = memory_set_aside(tangent->capacity * count, sizeof(real));
    tangent->moduli = memory_set_aside(tangent->capacity * packed(count, 0), sizeof(float));
}

// The square of a slope is at most 4 / h^2 times the weighted sum of the squares on the nodes, and no law resists it
// with more than `dim` times its modulus.
static void give_diagonal(void *context, int64_t first, int count, Affine lanes[]) {
    const Tangent *tangent = context;
    const Solid *solid = tangent->solid;
    const Increment none[TRANSFER_REGISTERS] = {0};
    const double cell = solid->continuum.narrowest;
    const real dt = tangent->dt, factor = (real)(4 * solid->continuum.dim * (double)dt / (cell * cell));
    Matter matter[TRANSFER_REGISTERS];
    deformation_try(solid, first, count, none, dt, matter);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = first + i * LANES;
        const Wide viscous = (real)(2 * solid->viscosity) * *lanes_at(solid->continuum.mass, 0, row);
        lanes[i] = (Affine){.value[3] = factor * (dt * solid_first_volume(solid, row) * matter[i].modulus + viscous)};
    }
}

void tangent_add_diagonal(const Tangent *tangent, Quad nodes[]) {
    transfer_to_nodes(&tangent->solid->background, give_diagonal, (void *)tangent, nodes);
}

KERNEL void give_impulse_in(const Tangent *tangent, int64_t first, int count, Affine *restrict lanes, int dim) {
    const double *spacing = tangent->solid->continuum.spacing;
    real factors[3];
    for (int axis = 0; axis < dim; axis++)
        factors[axis] = (real)(-4 * tangent->dt / (spacing[axis] * spacing[axis]));
    for (int64_t i = 0; i < count; i++) {
        const Wide *stress = stresses_at(tangent, first + i * LANES, dim);
        memset(lanes[i].value, 0, sizeof lanes[i].value);
#pragma GCC unroll 6
        for (int a = 0; a < component_count(dim); a++) {
            const int row = COMPONENTS[a].row, column = COMPONENTS[a].column;
            lanes[i].slope[row][column] = factors[column] * stress[a];
            lanes[i].slope[column][row] = factors[row] * stress[a];
        }
    }
}

static void give_impulse(void *context, int64_t first, int count, Affine lanes[]) {
    const Tangent *tangent = context;
    if (tangent->solid->continuum.dim == 3)
        give_impulse_in(tangent, first, count, lanes, 3);
    else
        give_impulse_in(tangent, first, count, lanes, 2);
}

static void find_increments(const Tangent *tangent, int count, const Affine lanes[], Increment increments[]) {
    const int dim = tangent->solid->continuum.dim;
    for (int i = 0; i < count; i++)
        for (int c = 0; c < dim; c++)
            for (int axis = 0; axis < dim; axis++)
                increments[i].at[c][axis] = tangent->dt * lanes[i].slope[c][axis];
}

static void take_stress(void *context, int64_t first, int count, Affine lanes[]) {
    Tangent *tangent = context;
    const Solid *solid = tangent->solid;
    const int dim = solid->continuum.dim;
    Increment increments[TRANSFER_REGISTERS] = {0};
    Matter matter[TRANSFER_REGISTERS];
    find_increments(tangent, count, lanes, increments);
    deformation_try(solid, first, count, increments, tangent->dt, matter);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = first + i * LANES;
        const Wide volume = solid_first_volume(solid, row);
        Wide *stress = stresses_at(tangent, row, dim);
        WideMask is_sound = matter[i].volume_ratio > 0;
        for (int a = 0; a < component_count(dim); a++) {
            stress[a] = volume * stress_component(&matter[i], a);
            is_sound &= wide_abs(stress[a]) < (real)INFINITY;
        }
        const unsigned failed = wide_bits(~is_sound & wide_first(solid->continuum.population.store.rows.count - row));
        if (failed)
            tangent->failed_row = row + __builtin_ctz(failed);
    }
}

bool tangent_add_impulse(Tangent *tangent, const Quad velocity[], Quad impulse[]) {
    tangent->failed_row = -1;
    transfer_from_nodes(&tangent->solid->background, velocity, take_stress, tangent);
    if (tangent->failed_row >= 0)
        return false;
    transfer_to_nodes(&tangent->solid->background, give_impulse, tangent, impulse);
    return true;
}

// Gill and Murray's modified Cholesky: adds to the diagonal what keeps every pivot above `least` and every factor
// bounded. A matrix that is positive enough stays as it is.
static void make_positive(Wide matrix[], int size, Wide least) {
    Wide rest[TENSOR * (TENSOR + 1) / 2], bound = least;
    for (int entry = 0; entry < packed(size, 0); entry++)
        bound = wide_max(bound, wide_abs(rest[entry] = matrix[entry]));
    for (int k = 0; k < size; k++) {
        Wide pivot = wide_max(least, wide_abs(rest[packed(k, k)]));
        for (int a = k + 1; a < size; a++)
            pivot = wide_max(pivot, rest[packed(a, k)] / bound * rest[packed(a, k)]);
        matrix[packed(k, k)] += pivot - rest[packed(k, k)];
        for (int a = k + 1; a < size; a++) {
            const Wide factor = rest[packed(a, k)] / pivot;
            for (int b = k + 1; b <= a; b++)
                rest[packed(a, b)] -= factor * rest[packed(b, k)];
        }
    }
}

static void store_moduli(const Tangent *tangent, int64_t row, const Wide matrix[]) {
    const int dim = tangent->solid->continuum.dim;
    const Wide scale = tangent->dt * solid_first_volume(tangent->solid, row);
    for (int entry = 0; entry < packed(component_count(dim), 0); entry++)
        wide_store_floats(moduli_at(tangent, row, entry, dim), scale * matrix[entry]);
}

static void take_moduli(void *context, int64_t first, int count, Affine lanes[]) {
    const Tangent *tangent = context;
    const int size = component_count(tangent->solid->continuum.dim);
    const real nudge = (real)-sqrt((double)REAL_EPSILON); // a squeeze, which even loose sand resists
    Increment increments[TRANSFER_REGISTERS] = {0};
    Matter matter[TRANSFER_REGISTERS], nudged[TRANSFER_REGISTERS];
    Wide matrices[TRANSFER_REGISTERS][TENSOR * (TENSOR + 1) / 2] = {0};
    find_increments(tangent, count, lanes, increments);
    deformation_try(tangent->solid, first, count, increments, tangent->dt, matter);
    for (int b = 0; b < size; b++) {
        find_increments(tangent, count, lanes, increments);
        for (int i = 0; i < count; i++) {
            increments[i].at[COMPONENTS[b].row][COMPONENTS[b].column] += nudge / 2;
            increments[i].at[COMPONENTS[b].column][COMPONENTS[b].row] += nudge / 2;
        }
        deformation_try(tangent->solid, first, count, increments, tangent->dt, nudged);
        for (int i = 0; i < count; i++)
            for (int a = 0; a < size; a++)
                matrices[i][packed(a, b)] +=
                    (a == b ? 1 : 0.5F) / nudge * (stress_component(&nudged[i], a) - stress_component(&matter[i], a));
    }
    for (int64_t i = 0; i < count; i++) {
        make_positive(matrices[i], size, SOFTEST * matter[i].modulus);
        store_moduli(tangent, first + i * LANES, matrices[i]);
    }
}

void tangent_linearise(Tangent *tangent, const Quad velocity[]) {
    transfer_from_nodes(&tangent->solid->background, velocity, take_moduli, tangent);
}

KERNEL void take_change_in(const Tangent *tangent, int64_t first, int count, const Affine *restrict lanes, int dim) {
    for (int64_t i = 0; i < count; i++) {
        Wide rates[TENSOR], *stress = stresses_at(tangent, first + i * LANES, dim);
#pragma GCC unroll 6
        for (int a = 0; a < component_count(dim); a++) {
            const int row = COMPONENTS[a].row, column = COMPONENTS[a].column;
            rates[a] = lanes[i].slope[row][column] + (row == column ? (Wide){0} : lanes[i].slope[column][row]);
        }
#pragma GCC unroll 6
        for (int a = 0; a < component_count(dim); a++) {
            Wide sum = {0};
#pragma GCC unroll 6
            for (int b = 0; b < component_count(dim); b++)
                sum += wide_load_floats(moduli_at(tangent, first + i * LANES, packed(a, b), dim)) * rates[b];
            stress[a] = sum;
        }
    }
}

static void take_change(void *context, int64_t first, int count, Affine lanes[]) {
    const Tangent *tangent = context;
    if (tangent->solid->continuum.dim == 3)
        take_change_in(tangent, first, count, lanes, 3);
    else
        take_change_in(tangent, first, count, lanes, 2);
}

void tangent_add_change(Tangent *tangent, const Quad change[], Quad impulse[]) {
    transfer_from_nodes(&tangent->solid->background, change, take_change, tangent);
    transfer_to_nodes(&tangent->solid->background, give_impulse, tangent, impulse);
}
