// Carries the particles' strain along with an increment f, as b <- (I + f) b (I + f)^T, and asks their materials.
#include "mpm/solid/solid.h"

// In plane strain, XZ and YZ are zero and are never touched.
KERNEL bool has_component(int dim, int index) {
    return dim == 3 || (index != XZ && index != YZ);
}

// det(I + f) - 1
KERNEL Wide swelling(const Wide f[3][3], int dim) {
    const Wide in_plane = f[0][0] + f[1][1] + (f[0][0] * f[1][1] - f[0][1] * f[1][0]);
    if (dim == 2)
        return in_plane;
    return in_plane + f[2][2] * (1 + in_plane) + f[2][0] * (f[0][1] * f[1][2] - f[0][2] * (1 + f[1][1])) +
           f[2][1] * (f[0][2] * f[1][0] - f[1][2] * (1 + f[0][0]));
}

// With e = b - I and g = f + f e, the new e is e + g + g^T + g f^T, which keeps small strains accurate.
KERNEL void stretch(const Solid *solid, int64_t row, const Wide f[3][3], Matter *restrict matter, int dim) {
    Wide e[TENSOR], g[3][3];
#pragma GCC unroll 6
    for (int index = 0; index < TENSOR; index++)
        matter->strain[index] = e[index] = has_component(dim, index) ? *lanes_at(solid->strain, index, row) : (Wide){0};
#pragma GCC unroll 9
    for (int entry = 0; entry < dim * dim; entry++) {
        const int i = entry / dim, j = entry % dim;
        g[i][j] = f[i][j];
        for (int k = 0; k < dim; k++)
            g[i][j] += f[i][k] * e[tensor_index(k, j)];
    }
#pragma GCC unroll 9
    for (int entry = 0; entry < dim * dim; entry++) {
        const int i = entry / dim, j = entry % dim;
        Wide change = g[i][j] + g[j][i];
        for (int k = 0; k < dim; k++)
            change += g[i][k] * f[j][k];
        if (i <= j)
            matter->strain[tensor_index(i, j)] = e[tensor_index(i, j)] + change;
    }
}

KERNEL void prepare(const Solid *solid, int64_t first, int count, const Increment increments[], real dt, Matter lanes[],
                    int dim) {
    const Continuum *continuum = &solid->continuum;
    const real half_rate = dt > 0 ? 0.5F / dt : 0;
    for (int i = 0; i < count; i++) {
        const int64_t row = first + (int64_t)i * LANES;
        const Wide(*f)[3] = increments[i].at;
        Matter *matter = &lanes[i];
        stretch(solid, row, f, matter, dim);
        const Wide ratio = *lanes_at(continuum->volume, 0, row) / solid_first_volume(solid, row);
        matter->volume_ratio = ratio + ratio * swelling(f, dim);
        matter->plastic_strain = *lanes_at(solid->plastic_strain, 0, row);
        matter->memory = *lanes_at(solid->memory, 0, row);
        for (int a = 0; a < 3 && solid->viscosity > 0; a++)
            for (int b = a; b < 3; b++)
                matter->rate[tensor_index(a, b)] = b < dim ? half_rate * (f[a][b] + f[b][a]) : (Wide){0};
    }
}

static bool holds_set(const Solid *solid, int set, int64_t first, int count) {
    const int64_t rows = solid->continuum.population.store.rows.count;
    WideMask found = wide_first(0);
    for (int64_t row = first; row < first + (int64_t)count * LANES; row += LANES)
        found |= (*lanes_at(solid->continuum.set, 0, row) == (real)set) & wide_first(rows - row);
    return wide_bits(found);
}

// Where bodies meet, each one's material answers for all, and its own lanes keep the answer.
static void respond_for_set(const Solid *solid, int set, int64_t first, int count, Matter lanes[]) {
    Matter copies[TRANSFER_REGISTERS];
    memcpy(copies, lanes, (size_t)count * sizeof(Matter));
    solid->responses[set].respond(&solid->responses[set], copies, count);
    for (int64_t i = 0; i < count; i++) {
        const WideMask is_own = *lanes_at(solid->continuum.set, 0, first + i * LANES) == (real)set;
        Wide *kept = (Wide *)&lanes[i];
        for (size_t member = 0; member < sizeof(Matter) / sizeof(Wide); member++)
            kept[member] = wide_select(is_own, ((const Wide *)&copies[i])[member], kept[member]);
    }
}

static void respond(const Solid *solid, int64_t first, int count, Matter lanes[]) {
    const int set_count = solid->continuum.population.set_count;
    const int usual = set_count > 1 ? (int)column_reals(solid->continuum.set, 0)[first] : 0;
    bool is_mixed = false;
    for (int set = 0; set < set_count; set++)
        is_mixed = is_mixed || (set != usual && holds_set(solid, set, first, count));
    if (!is_mixed)
        solid->responses[usual].respond(&solid->responses[usual], lanes, count);
    for (int set = 0; set < set_count && is_mixed; set++)
        if (holds_set(solid, set, first, count))
            respond_for_set(solid, set, first, count, lanes);
}

void deformation_try(const Solid *solid, int64_t first, int count, const Increment increments[], real dt,
                     Matter lanes[]) {
    if (solid->continuum.dim == 3)
        prepare(solid, first, count, increments, dt, lanes, 3);
    else
        prepare(solid, first, count, increments, dt, lanes, 2);
    respond(solid, first, count, lanes);
}

static void report(Solid *solid, int64_t row, const Matter *matter, unsigned failed_lanes) {
    const int lane = __builtin_ctz(failed_lanes);
    population_fail(&solid->continuum.population, row + lane, "%s; a shorter step or finer cells may prevent it",
                    matter->volume_ratio[lane] <= 0 ? "has been turned inside out" : "has a stress that is not finite");
}

KERNEL void commit(Solid *solid, int64_t first, int count, const Matter lanes[], int dim) {
    const Continuum *continuum = &solid->continuum;
    Wide fastest = {0};
    for (int i = 0; i < count; i++) {
        const int64_t row = first + (int64_t)i * LANES;
        const Matter *matter = &lanes[i];
        const Wide density = solid_density(solid, row), first_volume = solid_first_volume(solid, row);
        const Wide inverse_ratio = 1 / matter->volume_ratio;
#pragma GCC unroll 6
        for (int index = 0; index < TENSOR; index++)
            if (has_component(dim, index)) {
                *lanes_at(solid->strain, index, row) = matter->strain[index];
                *lanes_at(solid->stress, index, row) = matter->stress[index] * inverse_ratio;
            }
        *lanes_at(continuum->volume, 0, row) = first_volume * matter->volume_ratio;
        *lanes_at(solid->energy, 0, row) = first_volume * matter->energy;
        *lanes_at(solid->plastic_strain, 0, row) = matter->plastic_strain;
        *lanes_at(solid->memory, 0, row) = matter->memory;

        const WideMask is_own = wide_first(continuum->population.store.rows.count - row);
        const Wide size = wide_abs(matter->stress[XX] + matter->stress[YY] + matter->stress[ZZ] + matter->stress[XY]);
        const unsigned failed = wide_bits(is_own & ~((matter->volume_ratio > 0) & (size < (real)INFINITY)));
        if (failed)
            report(solid, row, matter, failed);
        fastest = wide_max(fastest, wide_keep(matter->modulus / density, is_own));
    }
    solid->peaks.wave_speed_squared = larger(solid->peaks.wave_speed_squared, wide_largest(fastest));
}

void deformation_commit(Solid *solid, int64_t first, int count, const Matter lanes[]) {
    if (solid->continuum.dim == 3)
        commit(solid, first, count, lanes, 3);
    else
        commit(solid, first, count, lanes, 2);
}
