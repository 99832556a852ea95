#include "rigid/contacts/courses.h"

#include "core/gather.h"
#include "rigid/joints/joints.h"

// A body at rest looks this share of its inner radius ahead.
static const double SLACK = 0.02;

// A box that holds a body throughout the pass.
typedef struct Swept {
    Quad low, high;
} Swept;

void courses_destroy(Courses *courses) {
    void *const owned[] = {courses->items, courses->sweeps, courses->starts, courses->partners};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

static void plot_course(Courses *courses, int64_t row, Vector gravity) {
    const World *world = courses->world;
    const BodyRow *state = world_row(world, row);
    Course *course = &courses->items[row];
    const Convex *convex = course->convex = world_convex(world, row);
    const double dt = courses->dt;
    course->key = population_key(&world->population, row);
    course->frame = world_frame(world, row);
    course->move = vector_scale(dt, vector_step(vector_from_reals(state->velocity), dt / 2, gravity));
    course->distance = vector_length(course->move);
    const double turn = dt * convex_sweeping_spin(convex, &course->frame, vector_from_reals(state->spin));
    course->bulge = SLACK * convex->inner_radius + dt * dt / 8 * vector_length(gravity) +
                    smaller(turn * convex->outer_radius, convex->outer_radius - convex->inner_radius);
    course->swing = dt * vector_length(vector_from_reals(state->spin)) * convex->outer_radius;
    const Vector extent = convex_extent(convex, &course->frame);
    Swept sweep = {0};
    for (int axis = 0; axis < 3; axis++) {
        const double centre = course->frame.centre.at[axis], reach = extent.at[axis] + course->bulge;
        sweep.low[axis] = (real)(centre - reach + smaller(course->move.at[axis], 0));
        sweep.high[axis] = (real)(centre + reach + larger(course->move.at[axis], 0));
    }
    courses->sweeps[row] = sweep;
}

static void measure_reaches(const Courses *courses, Vector gravity) {
    const World *world = courses->world;
    const double dt = courses->dt, fall = dt * dt * vector_length(gravity);
    for (int64_t row = 0; row < world->population.store.rows.count; row++) {
        BodyRow *state = world_row(world, row);
        const Convex *convex = world_convex(world, row);
        state->reach = (real)(2 * (convex->outer_radius + SLACK * convex->inner_radius + fall +
                                   dt * vector_length(vector_from_reals(state->velocity))));
    }
}

static bool sweeps_overlap(const Swept *a, const Swept *b) {
    const __typeof__(a->low < b->low) apart = (a->low > b->high) | (b->low > a->high);
    return !(apart[0] | apart[1] | apart[2]);
}

// Keeps the pairs that may meet and are this rank's to solve, with the lower key first. Returns how many.
static int64_t sift_pairs(const Courses *courses, Pairs pairs) {
    int64_t overlapping = 0, kept = 0;
    for (int64_t i = 0; i < pairs.count; i++) {
        const int32_t first = pairs.first[overlapping] = pairs.first[i],
                      second = pairs.second[overlapping] = pairs.second[i];
        overlapping += sweeps_overlap(&courses->sweeps[first], &courses->sweeps[second]);
    }
    for (int64_t i = 0; i < overlapping; i++) {
        const int32_t a = pairs.first[i], b = pairs.second[i];
        const uint64_t key = courses->items[a].key, other = courses->items[b].key;
        pairs.first[kept] = key < other ? a : b;
        pairs.second[kept] = key < other ? b : a;
        kept += key != other && pairs.first[kept] < courses->world->population.store.rows.count &&
                !joints_exempt(courses->world->joints, key, other);
    }
    return kept;
}

static void group_pairs(Courses *courses, Pairs pairs) {
    const size_t rows = (size_t)courses->world->population.store.rows.count;
    int32_t *starts = courses->starts =
        memory_reserve(courses->starts, &courses->start_capacity, rows + 2, sizeof *starts);
    courses->partners =
        memory_reserve(courses->partners, &courses->partner_capacity, (size_t)pairs.count, sizeof *starts);
    memset(starts, 0, (rows + 2) * sizeof *starts);
    for (int64_t i = 0; i < pairs.count; i++)
        starts[pairs.first[i] + 2]++;
    for (size_t row = 0; row < rows; row++)
        starts[row + 2] += starts[row + 1];
    for (int64_t i = 0; i < pairs.count; i++)
        courses->partners[starts[pairs.first[i] + 1]++] = pairs.second[i];
}

void courses_survey(Courses *courses, Vector gravity, double dt) {
    Store *store = &courses->world->population.store;
    courses->dt = dt;
    measure_reaches(courses, gravity);
    store_gather_ghosts(store, 0);
    const int64_t count = store->rows.count + store->rows.ghost_count;
    courses->items = registers_reserve(courses->items, &courses->capacity, (size_t)count, sizeof(Course));
    courses->sweeps = registers_reserve(courses->sweeps, &courses->sweep_capacity, (size_t)count, sizeof(Swept));
    for (int64_t row = 0; row < count; row++)
        plot_course(courses, row, gravity);
    Pairs pairs = store_find_pairs(store, 0);
    pairs.count = sift_pairs(courses, pairs);
    group_pairs(courses, pairs);
}

bool courses_have_strays(const Courses *courses, const Slots *slots) {
    bool has_strays = false;
    for (int64_t row = 0; row < courses->world->population.store.rows.count; row++) {
        const Course *course = &courses->items[row];
        for (int axis = 0; axis < 3; axis++) {
            const double middle = course->move.at[axis] / 2;
            has_strays |=
                fabs(slots->shift[row][LINEAR + axis] - middle) > fabs(middle) + course->convex->inner_radius / 2;
        }
    }
    return has_strays;
}
