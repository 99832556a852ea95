// Walls and obstacles. Each stands in for the liquid that would lie behind its tangent plane, so a particle beside it
// has its full density and is pushed off by its own pressure. Pressure is never negative, so nothing is drawn to a
// wall.
#include "particles/pbf/pbf.h"

#include "scene/quad.h"

// In spacings: how far beyond the kernel's reach a surface is listed, the distance that a particle keeps, and how fast
// one that is closer is eased out to that, in each step.
static const double MARGIN = 0.4, CLEARANCE = 0.2, EASING = 0.01;
// Two particles whose surfaces turn by less than this from one to the other lie on one side of a solid.
static const double SAME_SIDE_COSINE = 0.5;
// Planes that meet at a sharp angle push a particle into each other.
enum { CORNER_ROUNDS = 4 };

// What lies behind the plane is counted already, and may be on the far side of a thin plate. But neighbours that hug a
// rounded surface dip behind each other's planes too, and would be pressed into one spot or pushed one way only.
static bool is_hidden(const Pool *pool, const Bank *bank, int32_t other) {
    const Quad apart = pool->points[other] - pool->points[bank->row];
    if (other == pool_count_with_ghosts(pool) ||
        vector_dot(vector_from_quad(&apart), bank->touch.normal) >= -bank->touch.distance)
        return false;
    const Touch own = barriers_nearest_obstacle(pool->population.barriers, vector_from_quad(&pool->points[other]),
                                                pool->kernel.reach);
    return !(own.distance < pool->kernel.reach && vector_dot(own.normal, bank->touch.normal) > SAME_SIDE_COSINE);
}

static void hide_behind(Pool *pool, const Bank *bank) {
    const NeighbourLists *company = &pool->company;
    for (int64_t i = company->starts[bank->row / LANES] + bank->row % LANES; i < company->starts[bank->row / LANES + 1];
         i += LANES)
        if (is_hidden(pool, bank, company->rows[i]))
            company->rows[i] = (int32_t)pool_count_with_ghosts(pool);
}

static void find_banks_of(Pool *pool, int32_t row, double reach) {
    const Barriers *barriers = pool->population.barriers;
    const Vector point = vector_from_quad(&pool->points[row]);
    const unsigned near = barriers_near(barriers, point, reach);
    if (!near)
        return;
    Touch touches[MOST_TOUCHES];
    const int count = barriers_touching(barriers, near, point, reach, touches);
    pool->banks = memory_reserve(pool->banks, &pool->bank_capacity, pool->bank_count + count, sizeof(Bank));
    for (const Touch *touch = touches; touch < touches + count; touch++) {
        const double spacing = pool->kernel.spacing;
        Bank *bank = &pool->banks[pool->bank_count++];
        *bank = (Bank){*touch, smaller(CLEARANCE * spacing, larger(touch->distance, 0) + EASING * spacing), .row = row};
        if (touch->surface >= FACE_COUNT)
            hide_behind(pool, bank);
    }
}

double banks_reach(const Pool *pool) {
    return pool->kernel.wall_reach + MARGIN * pool->kernel.spacing;
}

// Most registers of rows lie far from all surfaces.
void banks_find(Pool *pool) {
    const Population *population = &pool->population;
    const double reach = banks_reach(pool);
    const Bounds occupied = barriers_occupied(population->barriers);
    pool->bank_count = 0;
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        WideMask by_face = wide_first(0), by_obstacle = wide_first(LANES);
        for (int axis = 0; axis < pool->dim; axis++) {
            const Wide at = wide_load(pool_positions(pool, axis) + first);
            by_face |= (at < (real)reach) | (at > (real)(population->store.domain.high.at[axis] - reach));
            by_obstacle &= (at > (real)(occupied.low.at[axis] - reach)) & (at < (real)(occupied.high.at[axis] + reach));
        }
        for (unsigned lanes = wide_bits((by_face | by_obstacle) & wide_first(pool_count(pool) - first)); lanes;
             lanes &= lanes - 1)
            find_banks_of(pool, (int32_t)first + __builtin_ctz(lanes), reach);
    }
}

static double distance_to(const Bank *bank, const Quad corrections[]) {
    return bank->touch.distance + vector_dot(vector_from_quad(&corrections[bank->row]), bank->touch.normal);
}

static Bank *end_of_row(const Pool *pool, Bank *first) {
    Bank *end = first + 1;
    while (end < pool->banks + pool->bank_count && end->row == first->row)
        end++;
    return end;
}

// What lies behind two planes counts once, as it would if they were at right angles and the kernel a product.
void banks_weigh(Pool *pool) {
    const Quad *corrections = column_quads(pool->correction);
    for (Bank *first = pool->banks, *end; first < pool->banks + pool->bank_count; first = end) {
        double open = 1;
        end = end_of_row(pool, first);
        for (Bank *bank = first; bank < end; bank++) {
            const double share = 1 - bell_wall(&pool->kernel, distance_to(bank, corrections), &bank->slope);
            bank->slope /= share;
            open *= share;
        }
        for (Bank *bank = first; bank < end; bank++)
            bank->slope *= open;
        pool->beyond[first->row] = (real)(1 - open);
    }
}

static void push(Bank *bank, Quad corrections[], double length) {
    corrections[bank->row] += (real)length * QUAD_FROM(bank->touch.normal);
    bank->push += length;
}

void banks_add_stiffness(Pool *pool) {
    for (const Bank *bank = pool->banks; bank < pool->banks + pool->bank_count; bank++)
        pool->compliance[bank->row] += (real)(bank->slope * bank->slope);
}

void banks_push(Pool *pool) {
    Quad *corrections = column_quads(pool->correction);
    for (Bank *first = pool->banks, *end; first < pool->banks + pool->bank_count; first = end) {
        end = end_of_row(pool, first);
        for (Bank *bank = first; bank < end; bank++)
            push(bank, corrections, pool->mobility[bank->row] * pool->change[bank->row] * bank->slope);
        for (int round = 0, is_clear = 0; round < CORNER_ROUNDS && !is_clear; round++) {
            is_clear = true;
            for (Bank *bank = first; bank < end; bank++) {
                const double lack = bank->least - distance_to(bank, corrections);
                if (lack > 0)
                    push(bank, corrections, lack), is_clear = end == first + 1;
            }
        }
    }
}

// Coulomb's friction, or on a sticky surface the viscous stress of the layer between it and the particle.
static Vector rub(const Pool *pool, const Bank *bank, Vector velocity, double dt) {
    const Scene *scene = pool->population.source.scene;
    const int set = population_set_index(&pool->population, bank->row);
    const double grip = pool->grips[set * scene_surface_count(scene) + bank->touch.surface];
    if (grip == 0)
        return (Vector){0};
    const Vector slip = vector_across(vector_subtract(velocity, bank->touch.velocity), bank->touch.normal);
    if (isfinite(grip))
        return vector_scale(-smaller(grip * larger(bank->push, 0) / (dt * vector_length(slip)), 1), slip);
    const double spacing = pool->kernel.spacing, distance = larger(bank->touch.distance, bank->least);
    const double layer =
        bell_wall(&pool->kernel, distance, &(double){0}) / bell_wall(&pool->kernel, spacing / 2, &(double){0});
    return vector_scale(-smaller(dt * pool->materials[set].kinematic_viscosity * layer / (spacing * distance), 1),
                        slip);
}

// The free move has ended outside all solids. A curved or crushing one may still be met by a correction.
static bool ends_in_solid(const Pool *pool, const Bank *bank) {
    const Quad *corrections = column_quads(pool->correction);
    const double distance = distance_to(bank, corrections);
    const Vector correction = vector_from_quad(&corrections[bank->row]);
    if (bank->touch.surface < FACE_COUNT || distance > vector_length(correction))
        return distance < 0;
    const Vector end = vector_add(store_position(&pool->population.store, bank->row), correction);
    return barriers_nearest_obstacle(pool->population.barriers, end, pool->kernel.spacing).distance < bank->least / 2;
}

void banks_finish(Pool *pool, double dt, double duration) {
    Population *population = &pool->population;
    Quad *corrections = column_quads(pool->correction);
    for (const Bank *bank = pool->banks; bank < pool->banks + pool->bank_count; bank++)
        if (ends_in_solid(pool, bank))
            corrections[bank->row] = (Quad){0};
    for (const Bank *bank = pool->banks; bank < pool->banks + pool->bank_count && dt > 0; bank++) {
        Vector velocity = vector_scale(1 / dt, vector_from_quad(&corrections[bank->row]));
        for (int axis = 0; axis < pool->dim; axis++)
            velocity.at[axis] += pool_velocities(pool, axis)[bank->row];
        const Vector friction = rub(pool, bank, velocity, dt);
        for (int axis = 0; axis < pool->dim; axis++)
            pool_velocities(pool, axis)[bank->row] += (real)friction.at[axis];
        const Vector gain = vector_step(friction, bank->push / dt, bank->touch.normal);
        barriers_add_load(population->barriers, &bank->touch,
                          vector_scale(-population_set(population, bank->row)->mass / duration, gain));
    }
}
