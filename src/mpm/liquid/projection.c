// The projection, for faces with the aperture a and cells with the level d:
//
//     div(a grad(p) / density) = div(a u + (1 - a) u_solid) / dt,        u -= dt grad(p) / density.
//
// The pressure is zero in dry cells. From a wet cell to a dry one its gradient is taken over the wet share of the way,
// d_wet / (d_wet - d_dry), which puts the zero on the surface (Gibou et al. 2002). Where it would pull on a solid it is
// zero too, and the cell may expand (Batty et al. 2007). Those cells are foreseen from the last pressure, and found by
// solving again if that was far wrong.
//
// The same matrix gives the shift that takes particles from crowded cells to sparse ones, and leaves their velocity
// alone (Kugelstadt et al. 2019).
#include "mpm/liquid/liquid.h"

// Pressures, by how many cells they move a face in one step. The first is round-off. A cell that is on the wrong side
// of zero by less than the second is left to the next step.
static const double NEGLIGIBLE = 1e-6, TOLERATED = 0.02;
// One shift changes a cell's volume by at most this share.
static const double MOST_SWELLING = 0.25;
// The scatter of a cell's fill among particles in disorder.
static const double USUAL_CROWDING = 0.05;

// What a solve may leave in a wet cell: divergence, as a share of the liquid's rate, and crowding. Both are far less
// than the transfers bring in a step. A liquid at rest has no rate, so its pressure is found to the tolerance.
static const double DIVERGENCE_LEFT = 1e-4, CROWDING_LEFT = 1e-3;
// A pressure.tolerance under this, its default, asks for more, and then alone decides.
static const double USUAL_TOLERANCE = 1e-8;

// A cell beside a solid.
enum { STUCK = -1, ATTACHED, PARTED };

// What the basin's scratch arrays hold during a solve.
enum { SOURCE, GUESS, BONDS };

// The whole way between two centres over its wet part; 0 if it has none.
KERNEL Wide shortening(const Basin *basin, ptrdiff_t index, ptrdiff_t stride) {
    const Wide above = wide_load_unaligned(basin->level + index),
               below = wide_load_unaligned(basin->level + index - stride);
    const Wide wet = wide_max((Wide){0}, above) + wide_max((Wide){0}, below);
    return wide_keep((wide_abs(above) + wide_abs(below)) / wet, wet > 0);
}

// The largest density over the mean of the wet cells beside a face.
KERNEL Wide lightness(const Liquid *liquid, ptrdiff_t index, ptrdiff_t stride) {
    const Basin *basin = liquid->basin;
    Wide sum = {0}, count = {0};
    for (int side = 0; side < 2; side++) {
        const Wide density = wide_load_unaligned(basin->density + index - side * stride);
        const WideMask counts = (wide_load_unaligned(basin->level + index - side * stride) > 0) & (density > 0);
        sum += wide_keep(density, counts);
        count += wide_keep(wide_fill((real)liquid->density), counts);
    }
    return wide_select(sum > 0, count / sum, wide_fill(1));
}

typedef struct {
    double wet, exposed; // faces that join two wet cells, and a wet one to the air
} FaceCounts;

// Over all ranks.
static FaceCounts set_weights(const Liquid *liquid) {
    const Basin *basin = liquid->basin;
    int64_t wet = 0, exposed = 0;
    for (int c = 0; c < basin->dim; c++) {
        const ptrdiff_t stride = basin->block.stride[c];
        Box faces = basin->block.box;
        faces.high[c]++;
        for (Row row = row_first(&basin->block, faces); row.valid; row_next(&row))
            for (int64_t i = 0; i < row.length; i += LANES) {
                const ptrdiff_t at = row.index + i;
                Wide weight = wide_load_floats(basin->apertures[c] + at) * shortening(basin, at, stride);
                weight = liquid->extras.mixes_densities ? weight * lightness(liquid, at, stride) : weight;
                wide_store_floats(basin->weights[c] + at, weight);
                const Wide driest =
                    wide_min(wide_load(basin->level + at), wide_load_unaligned(basin->level + at - stride));
                const WideMask is_own =
                    wide_first(row.cell[c] < basin->block.box.high[c] ? basin->block.size[0] - i : 0);
                wet += __builtin_popcount(wide_bits((weight > 0) & (driest > 0) & is_own));
                exposed += __builtin_popcount(wide_bits((weight > 0) & (driest <= 0) & wide_first(row.length - i)));
            }
    }
    FaceCounts counts = {(double)wet, (double)exposed};
    team_sum(basin->team, (double *)&counts, 2);
    return counts;
}

static void set_source(const Liquid *liquid, double dt) {
    const Basin *basin = liquid->basin;
    const Shore *shore = &liquid->shore;
    real *source = basin->scratch[SOURCE], factors[3];
    for (int c = 0; c < basin->dim; c++)
        factors[c] = (real)(liquid->density / dt / basin->spacing[c]);
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i += LANES) {
            Wide inflow = {0};
            for (int c = 0; c < basin->dim; c++) {
                const ptrdiff_t next = i + basin->block.stride[c];
                inflow += factors[c] * (wide_load_floats(basin->apertures[c] + i) * wide_load(basin->velocity[c] + i) -
                                        wide_load_floats(basin->apertures[c] + next) *
                                            wide_load_unaligned(basin->velocity[c] + next));
            }
            wide_store(source + i, inflow);
        }
    for (const Contact *contact = shore->contacts; shore->moves && contact < shore->contacts + shore->contact_count;
         contact++)
        source[contact->index] +=
            (real)(liquid->density / dt * vector_dot(contact->area, contact->touch.velocity) / basin->cell_volume);
}

// The pressure that would balance a wet cell, with that of its neighbours as it is.
static double balancing_pressure(const Basin *basin, ptrdiff_t index) {
    double sum = basin->scratch[SOURCE][index], diagonal = 0;
    for (int face = 0; face < 2 * basin->dim; face++) {
        const int c = face / 2;
        const ptrdiff_t stride = basin->block.stride[c], neighbour = face % 2 ? index + stride : index - stride;
        const double link = basin->weights[c][face % 2 ? neighbour : index] / (basin->spacing[c] * basin->spacing[c]);
        sum += basin->level[neighbour] > 0 ? link * basin->pressure[neighbour] : 0;
        diagonal += link;
    }
    return diagonal > 0 ? sum / diagonal : 0;
}

static void attach_all(const Liquid *liquid) {
    const Basin *basin = liquid->basin;
    const Shore *shore = &liquid->shore;
    block_clear(&basin->block, basin->scratch[BONDS], sizeof(real));
    for (const Contact *contact = shore->contacts; contact < shore->contacts + shore->contact_count; contact++)
        if (liquid_sticks_to(liquid, contact->touch.surface))
            basin->scratch[BONDS][contact->index] = STUCK;
}

// Returns the largest pressure of a cell that has changed its bond.
static double revise_bonds(const Liquid *liquid, double negligible) {
    const Basin *basin = liquid->basin;
    const Shore *shore = &liquid->shore;
    double largest = 0;
    for (const Contact *contact = shore->contacts; contact < shore->contacts + shore->contact_count; contact++) {
        real *bond = &basin->scratch[BONDS][contact->index];
        if (basin->level[contact->index] <= 0 || *bond == STUCK)
            continue;
        const double pressure = balancing_pressure(basin, contact->index);
        const real revised = pressure < -negligible ? PARTED : ATTACHED;
        largest = revised == *bond ? largest : larger(largest, fabs(pressure));
        *bond = revised;
    }
    return largest;
}

static bool renew_matrix(const Liquid *liquid, Error *error) {
    Basin *basin = liquid->basin;
    const real *bonds = basin->scratch[BONDS], *level = basin->level;
    bool *fixed = basin->fixed;
    basin_fill_halos(basin, &basin->scratch[BONDS], 1);
    for (Row row = row_first(&basin->block, box_grown(basin->block.box, basin->dim, 1)); row.valid; row_next(&row))
#pragma omp simd
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            fixed[i] = (level[i] <= 0) | (bonds[i] == PARTED);
    if (basin->poisson)
        return poisson_renew(basin->poisson, error);
    const PoissonProblem problem = {&basin->block, .weights = {basin->weights[0], basin->weights[1], basin->weights[2]},
                                    .fixed = fixed};
    basin->poisson = poisson_create(basin->team, &problem, liquid->continuum.settings->pressure, error);
    return basin->poisson != NULL;
}

// A moving obstacle can trap a pocket for a moment, and a sealed tank need not hold just as much as fits.
static bool solve(Liquid *liquid, real *solution, const real *guess, double noise, Error *error) {
    const Basin *basin = liquid->basin;
    State *state = &liquid->continuum.population.state;
    PoissonResult result;
    block_copy(&basin->block, basin->scratch[SOURCE], solution, sizeof(real));
    const bool solved =
        poisson_solve(basin->poisson, (PoissonSystem){solution, guess, noise, .forgiven = INFINITY}, &result, error);
    basin_fill_halos(basin, &solution, 1);
    liquid->iterations = larger(liquid->iterations, (double)result.iterations);
    if (timer_is_stepping(&basin->team->timer)) {
        state->pressure_solves++;
        state->pressure_iterations += (double)result.iterations;
    }
    return solved;
}

// The residual that may be left, as an rms over the box, if each wet cell may have `left`.
static double allowance(const Liquid *liquid, double left) {
    return liquid->continuum.settings->pressure->tolerance < USUAL_TOLERANCE ? 0 : left * sqrt(liquid->wet_share);
}

// A wet cell without a pressure of its own has had no particle, or has only just become wet.
static const real *make_guess(const Basin *basin) {
    real *guess = basin->scratch[GUESS];
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i += LANES) {
            const ptrdiff_t at = row.index + i;
            const Wide pressure = wide_load(basin->pressure + at);
            wide_store(guess + at, pressure);
            const WideMask lacks = (pressure == 0) & (wide_load(basin->level + at) > 0) & wide_first(row.length - i);
            for (unsigned lanes = wide_bits(lacks); lanes; lanes &= lanes - 1)
                guess[at + __builtin_ctz(lanes)] = (real)balancing_pressure(basin, at + __builtin_ctz(lanes));
        }
    return guess;
}

// The push is -factor times the gradient of a solution. It stops a velocity, if one is given,
// at the walls that the liquid is attached to.
static void make_push(Liquid *liquid, const real *solution, double factor, real *const velocity[3]) {
    const Basin *basin = liquid->basin;
    const Block *block = &basin->block;
    for (int c = 0; c < basin->dim; c++) {
        const real per_length = (real)(factor / basin->spacing[c]);
        for (Row row = row_first(block, block->box); row.valid; row_next(&row))
            for (ptrdiff_t i = row.index; i < row.index + row.length; i += LANES) {
                const Wide weight = wide_load_floats(basin->weights[c] + i);
                const Wide fall = wide_load_unaligned(solution + i - block->stride[c]) - wide_load(solution + i);
                const Wide aperture = wide_load_floats(basin->apertures[c] + i),
                           push = per_length * fall * weight / aperture;
                wide_store(basin->push[c] + i,
                           wide_select((weight > 0) & (aperture >= NARROW_APERTURE), push, wide_fill(NAN)));
            }
    }
    for (int face = 0; face < FACE_COUNT; face++) {
        const int c = face / 2;
        const Box wall = basin_layer(block->box, c, basin_face_index(basin, face));
        for (Row row = row_first(block, wall); row.valid && scene_surface_is_solid(basin->scene, face); row_next(&row))
            for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
                if (!basin->fixed[i - face % 2 * block->stride[c]])
                    basin->push[c][i] = velocity ? -velocity[c][i] : 0;
    }
    surface_extend_push(liquid);
}

// Without air there is no room for the liquid to part from anything.
bool projection_find_push(Liquid *liquid, double dt, int rounds, Error *error) {
    const Basin *basin = liquid->basin;
    const double cell = liquid->continuum.narrowest, unit = liquid->density * cell * cell / (dt * dt);
    const FaceCounts faces = set_weights(liquid);
    const bool has_air = faces.exposed > 0;
    liquid->wet_share = faces.wet / basin->dim / lattice_cell_count(&basin->block.layout.lattice);
    const double noise = allowance(liquid, DIVERGENCE_LEFT * liquid_rate(liquid) * liquid->density / dt);
    set_source(liquid, dt);
    attach_all(liquid);
    if (has_air)
        revise_bonds(liquid, NEGLIGIBLE * unit);
    for (double worst = INFINITY; worst > TOLERATED * unit;) {
        if (!renew_matrix(liquid, error) || !solve(liquid, basin->pressure, make_guess(basin), noise, error))
            return false;
        if (--rounds == 0 || !has_air)
            break;
        worst = revise_bonds(liquid, NEGLIGIBLE * unit);
        team_max(basin->team, &worst, 1);
    }
    make_push(liquid, basin->pressure, dt / liquid->density, basin->velocity);
    return true;
}

// The mean of the gradients on those of a cell's faces that took part. A dry cell gets the pressure that continues
// them.
static void find_slopes(const Basin *basin, ptrdiff_t index, real *const slopes[3], real *pressure) {
    const Wide here = wide_load(basin->pressure + index);
    Wide continued = {0}, all = {0};
    for (int c = 0; c < basin->dim; c++) {
        const ptrdiff_t stride = basin->block.stride[c];
        Wide rises = {0}, count = {0};
        for (int side = 0; side < 2; side++) {
            const WideMask takes_part = wide_load_floats(basin->weights[c] + index + side * stride) > 0;
            const Wide beyond = wide_load_unaligned(basin->pressure + index + (side ? stride : -stride));
            const Wide rise = (beyond - here) * shortening(basin, index + side * stride, stride);
            rises += wide_keep(side ? rise : -rise, takes_part);
            continued += wide_keep(beyond - rise, takes_part);
            count += wide_keep(wide_fill(1), takes_part);
        }
        wide_store(slopes[c] + index, wide_keep(rises / (count * (real)basin->spacing[c]), count > 0));
        all += count;
    }
    wide_store(pressure + index,
               wide_select(wide_load(basin->level + index) > 0, here, continued / wide_max(wide_fill(1), all)));
}

// An obstacle takes the pressure as it goes on to its surface. For the half cell beside a wall, see
// forces_load_walls().
static void count_loads(const Liquid *liquid, real *const slopes[3]) {
    const Basin *basin = liquid->basin;
    const Shore *shore = &liquid->shore;
    for (const Contact *contact = shore->contacts; contact < shore->contacts + shore->contact_count; contact++) {
        if (basin->fixed[contact->index])
            continue;
        double pressure = basin->pressure[contact->index];
        for (int c = 0; c < basin->dim && contact->touch.surface >= FACE_COUNT; c++)
            pressure -= slopes[c][contact->index] * contact->touch.distance * contact->touch.normal.at[c];
        barriers_add_load(liquid->continuum.population.barriers, &contact->touch,
                          vector_scale(-pressure, contact->area));
    }
}

void projection_share_pressure(const Liquid *liquid) {
    const Basin *basin = liquid->basin;
    real *pressure = basin->scratch[0], *const *slopes = basin->push;
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i += LANES)
            find_slopes(basin, i, slopes, pressure);
    count_loads(liquid, slopes);
    window_copy(basin, slopes, basin->window.velocity, basin->dim);
    window_copy(basin, &pressure, basin->window.shift, 1);
}

// Near the surface a kernel is partly empty by rights, so only crowding counts there. If the usual scatter did too, the
// liquid would swell.
static void set_crowding(const Basin *basin) {
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            double excess = basin->fixed[i] ? 0 : basin->fill[i] - basin->room[i];
            if (excess != 0 && surface_is_near(basin, i))
                excess = larger(excess - USUAL_CROWDING, 0);
            basin->scratch[SOURCE][i] = (real)larger(smaller(excess, MOST_SWELLING), -MOST_SWELLING);
        }
}

bool projection_share_shift(Liquid *liquid, Error *error) {
    const Basin *basin = liquid->basin;
    real *potential = basin->scratch[GUESS];
    set_crowding(basin);
    if (!solve(liquid, potential, NULL, larger(allowance(liquid, CROWDING_LEFT), 100 * REAL_EPSILON), error))
        return false;
    make_push(liquid, potential, 1, NULL);
    for (int c = 0; c < basin->dim; c++)
        for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
            for (ptrdiff_t i = row.index; i < row.index + row.length; i += LANES) {
                const Wide push = wide_load(basin->push[c] + i);
                wide_store(basin->push[c] + i, wide_keep(push, wide_abs(push) >= 0));
            }
    window_share(liquid, basin->push, basin->window.shift, 0);
    return true;
}
