// Contacts are speculative: any two solids that can reach each other within the pass get one, which only acts if its
// gap closes. So nothing is too fast or too thin.
#include "rigid/contacts/finder.h"

#include "core/gather.h"
#include "core/random.h"
#include "rigid/contacts/recall.h"
#include "rigid/joints/joints.h"

// A body at rest looks this share of its inner radius ahead.
static const double SLACK = 0.02;
// Over this share of the smaller outer radius, the normal of a coming contact is as good as known.
static const double SHORT_WAY = 0.01;
enum { MOST_APPROACHES = 3 };

// What a body will do if nothing stops it.
typedef struct {
    const Convex *convex;
    uint64_t key;
    Frame frame;
    Vector move;
    double distance, bulge; // the length of that, and how far its surface may reach out besides
} Course;

typedef struct {
    Quad low, high;
} Sweep;

typedef struct {
    double friction, restitution;
} Coefficients;

struct Finder {
    World *world;
    Strip *links;
    Coefficients *coefficients; // by partner, which is a set or then a surface, and by set
    bool has_restitution;
    uint64_t *surface_keys;
    double dt;
    Course *courses;
    Sweep *sweeps;
    int32_t *starts, *partners; // each row's, and after finder_collide() its contacts start there
    ContactList list;
    size_t course_capacity, sweep_capacity, start_capacity, partner_capacity, contact_capacity, surface_capacity;
};

static void pair_materials(Finder *finder) {
    const World *world = finder->world;
    const Scene *scene = world->population.source.scene;
    const int sets = world->population.set_count, partners = sets + scene_surface_count(scene);
    Coefficients *next = finder->coefficients = ALLOCATE(Coefficients, sets * partners);
    for (int partner = 0; partner < partners; partner++)
        for (int set = 0; set < sets; set++) {
            const Material *material = world_body(world, set)->material;
            const Pairing pairing =
                partner < sets ? materials_pair(scene, material, world_body(world, partner)->material)
                               : materials_pair_with_surface(scene, material, scene_surface(scene, partner - sets));
            // A sticky surface must not turn a load of zero into NaN.
            *next++ = (Coefficients){fmin(pairing.friction, 1e6), fmax(pairing.restitution, 0)};
            finder->has_restitution |= pairing.restitution > 0;
        }
}

Finder *finder_create(World *world) {
    const Scene *scene = world->population.source.scene;
    Finder *finder = ALLOCATE(Finder, 1);
    finder->world = world;
    finder->links = recall_declare(&world->population.store.rows);
    finder->surface_keys = ALLOCATE(uint64_t, scene_surface_count(scene));
    for (int surface = 0; surface < scene_surface_count(scene); surface++)
        finder->surface_keys[surface] = random_key(scene_surface_name(scene, surface));
    pair_materials(finder);
    return finder;
}

void finder_destroy(Finder *finder) {
    void *const owned[] = {finder->coefficients, finder->surface_keys,     finder->courses,
                           finder->sweeps,       finder->starts,           finder->partners,
                           finder->list.items,   finder->list.at_surfaces, finder};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

bool finder_has_restitution(const Finder *finder) {
    return finder->has_restitution;
}

static void plot_course(Finder *finder, int64_t row, Vector gravity) {
    const World *world = finder->world;
    const BodyRow *state = world_row(world, row);
    Course *course = &finder->courses[row];
    const Convex *convex = course->convex = world_convex(world, row);
    const double dt = finder->dt;
    course->key = population_key(&world->population, row);
    course->frame = world_frame(world, row);
    course->move = vector_scale(dt, vector_step(vector_of_reals(state->velocity), dt / 2, gravity));
    course->distance = vector_length(course->move);
    const double swing = dt * convex_sweeping_spin(convex, &course->frame, vector_of_reals(state->spin));
    course->bulge = SLACK * convex->inner_radius + dt * dt / 8 * vector_length(gravity) +
                    smaller(swing * convex->outer_radius, convex->outer_radius - convex->inner_radius);
    const Vector extent = convex_extent(convex, &course->frame);
    Sweep sweep = {0};
    for (int axis = 0; axis < 3; axis++) {
        const double centre = course->frame.centre.at[axis], reach = extent.at[axis] + course->bulge;
        sweep.low[axis] = (real)(centre - reach + smaller(course->move.at[axis], 0));
        sweep.high[axis] = (real)(centre + reach + larger(course->move.at[axis], 0));
    }
    finder->sweeps[row] = sweep;
}

static void measure_reaches(const Finder *finder, Vector gravity) {
    const World *world = finder->world;
    const double dt = finder->dt, fall = dt * dt * vector_length(gravity);
    for (int64_t row = 0; row < world->population.store.rows.count; row++) {
        BodyRow *state = world_row(world, row);
        const Convex *convex = world_convex(world, row);
        state->reach = (real)(2 * (convex->outer_radius + SLACK * convex->inner_radius + fall +
                                   dt * vector_length(vector_of_reals(state->velocity))));
    }
}

static bool sweeps_overlap(const Sweep *a, const Sweep *b) {
    const __typeof__(a->low < b->low) apart = (a->low > b->high) | (b->low > a->high);
    return !(apart[0] | apart[1] | apart[2]);
}

// Keeps the pairs that may meet and are this rank's to solve, with the lower key first. Returns how many.
static int64_t sift_pairs(const Finder *finder, Pairs pairs) {
    int64_t overlapping = 0, kept = 0;
    for (int64_t i = 0; i < pairs.count; i++) {
        const int32_t first = pairs.first[overlapping] = pairs.first[i],
                      second = pairs.second[overlapping] = pairs.second[i];
        overlapping += sweeps_overlap(&finder->sweeps[first], &finder->sweeps[second]);
    }
    for (int64_t i = 0; i < overlapping; i++) {
        const int32_t a = pairs.first[i], b = pairs.second[i];
        const uint64_t key = finder->courses[a].key, other = finder->courses[b].key;
        pairs.first[kept] = key < other ? a : b;
        pairs.second[kept] = key < other ? b : a;
        kept += key != other && pairs.first[kept] < finder->world->population.store.rows.count &&
                !joints_exempt(finder->world->joints, key, other);
    }
    return kept;
}

static void group_pairs(Finder *finder, Pairs pairs) {
    const size_t rows = (size_t)finder->world->population.store.rows.count;
    int32_t *starts = finder->starts =
        memory_reserve(finder->starts, &finder->start_capacity, rows + 2, sizeof *starts);
    finder->partners = memory_reserve(finder->partners, &finder->partner_capacity, (size_t)pairs.count, sizeof *starts);
    memset(starts, 0, (rows + 2) * sizeof *starts);
    for (int64_t i = 0; i < pairs.count; i++)
        starts[pairs.first[i] + 2]++;
    for (size_t row = 0; row < rows; row++)
        starts[row + 2] += starts[row + 1];
    for (int64_t i = 0; i < pairs.count; i++)
        finder->partners[starts[pairs.first[i] + 1]++] = pairs.second[i];
}

void finder_survey(Finder *finder, Vector gravity, double dt) {
    Store *store = &finder->world->population.store;
    finder->dt = dt;
    measure_reaches(finder, gravity);
    store_gather_ghosts(store, 0);
    const int64_t count = store->rows.count + store->rows.ghost_count;
    finder->courses = registers_reserve(finder->courses, &finder->course_capacity, (size_t)count, sizeof(Course));
    finder->sweeps = registers_reserve(finder->sweeps, &finder->sweep_capacity, (size_t)count, sizeof(Sweep));
    for (int64_t row = 0; row < count; row++)
        plot_course(finder, row, gravity);
    Pairs pairs = store_find_pairs(store, 0);
    pairs.count = sift_pairs(finder, pairs);
    group_pairs(finder, pairs);
}

// Finds the manifold anew, with the first solid at `centre`. Returns whether there is one.
typedef bool Look(void *context, Vector centre, Manifold *manifold);

// The normal across a wide gap is not that of the contact to come, and would turn aside a body that is only passing by.
// So the first solid is taken along its `move`, as seen from the second, to where they meet (conservative advancement:
// Mirtich 1996). The manifold is then that of `centre`, but has the gaps that lead to it from the start.
static bool anticipate(Look *look, void *context, Vector move, double size, Vector *centre, Manifold *manifold) {
    const Vector start = *centre;
    double share = 0;
    for (int i = 0; i < MOST_APPROACHES; i++) {
        const double gap = manifold_least_gap(manifold), approach = -vector_dot(move, manifold->normal);
        if (gap <= 0 || gap >= (1 - share) * approach || gap * vector_length(move) < SHORT_WAY * size * approach)
            break;
        share += gap / approach;
        *centre = vector_step(start, share, move);
        if (!look(context, *centre, manifold))
            return false;
    }
    for (int i = 0; i < manifold->count && share > 0; i++)
        manifold->gaps[i] -= share * vector_dot(move, manifold->normal);
    return true;
}

static Contact *append_contact(Finder *finder) {
    ContactList *list = &finder->list;
    if ((size_t)list->count == finder->contact_capacity) {
        Contact *old = list->items;
        list->items = registers_reserve(NULL, &finder->contact_capacity, list->count + 1U, sizeof(Contact));
        if (old)
            memcpy(list->items, old, (size_t)list->count * sizeof(Contact));
        free(old);
    }
    return memset(&list->items[list->count++], 0, sizeof(Contact));
}

// `partner` is a set, or the number of sets plus a surface.
static Contact *add_contact(Finder *finder, int32_t row, int partner, const Manifold *manifold, Vector centre,
                            Vector other_centre) {
    const int set = (int)world_row(finder->world, row)->set;
    const Coefficients coefficients = finder->coefficients[partner * finder->world->population.set_count + set];
    Contact *contact = append_contact(finder);
    for (int i = 0; i < manifold->count; i++) {
        for (int axis = 0; axis < 3; axis++)
            contact->arms[axis][i] = (real)(manifold->points[i].at[axis] - centre.at[axis]);
        contact->gaps[i] = (real)manifold->gaps[i];
    }
    for (int axis = 0; axis < 3; axis++) {
        contact->normal[axis] = (real)manifold->normal.at[axis];
        contact->apart[axis] = (real)(other_centre.at[axis] - centre.at[axis]);
    }
    contact->friction = (real)coefficients.friction;
    contact->restitution = (real)coefficients.restitution;
    contact->count = (real)manifold->count;
    contact->thickness = (real)(2 * finder->courses[row].convex->inner_radius);
    contact->slots[0] = row;
    return contact;
}

typedef struct {
    const Course *own, *other;
    double margin;
} Couple;

static bool look_at_body(void *context, Vector centre, Manifold *manifold) {
    const Couple *couple = context;
    Frame frame = couple->own->frame;
    frame.centre = centre;
    return manifold_between(couple->own->convex, &frame, couple->other->convex, &couple->other->frame, couple->margin,
                            manifold);
}

static void meet_body(Finder *finder, Sharing *sharing, int32_t row, int32_t partner) {
    const Course *own = &finder->courses[row], *other = &finder->courses[partner];
    const Vector move = vector_subtract(own->move, other->move);
    // Either may be stopped on the way.
    const double closing = larger(vector_length(move), larger(own->distance, other->distance));
    Couple couple = {own, other, closing + own->bulge + other->bulge};
    Vector centre = own->frame.centre;
    Manifold manifold;
    if (!manifold_between(own->convex, &own->frame, other->convex, &other->frame, couple.margin, &manifold) ||
        manifold_is_skimmed(&manifold, (Placed){own->convex, &own->frame}, (Placed){other->convex, &other->frame},
                            move) ||
        !anticipate(look_at_body, &couple, move, smaller(own->convex->outer_radius, other->convex->outer_radius),
                    &centre, &manifold))
        return;
    Contact *contact =
        add_contact(finder, row, (int)world_row(finder->world, partner)->set, &manifold, centre, other->frame.centre);
    contact->thickness = (real)smaller(contact->thickness, 2 * other->convex->inner_radius);
    contact->partner = other->key;
    contact->slots[1] = sharing_use(sharing, partner);
}

typedef struct {
    Surroundings *surroundings;
    const Course *course;
    int surface;
} Approach;

static int meet_surroundings(const Approach *approach, Vector centre, Meeting meetings[]) {
    const Course *course = approach->course;
    Frame frame = course->frame;
    frame.centre = centre;
    return surroundings_meet(approach->surroundings, course->convex, &frame, course->distance + course->bulge,
                             meetings);
}

// The same patch is that with the most similar normal.
static bool look_at_surface(void *context, Vector centre, Manifold *manifold) {
    const Approach *approach = context;
    const Vector normal = manifold->normal;
    Meeting meetings[MOST_MEETINGS];
    double best = 0;
    for (int i = meet_surroundings(approach, centre, meetings); i-- > 0;) {
        const double likeness = vector_dot(normal, meetings[i].manifold.normal);
        if (meetings[i].surface == approach->surface && likeness > best)
            best = likeness, *manifold = meetings[i].manifold;
    }
    return best > 0;
}

static Vector middle_on_surface(const Manifold *manifold) {
    Vector sum = {0};
    for (int i = 0; i < manifold->count; i++)
        sum = vector_add(sum, vector_step(manifold->points[i], -manifold->gaps[i], manifold->normal));
    return vector_scale(1. / manifold->count, sum);
}

static void meet_surface(Finder *finder, int32_t row, Meeting *meeting) {
    const Population *population = &finder->world->population;
    const Course *course = &finder->courses[row];
    Manifold *manifold = &meeting->manifold;
    Approach approach = {finder->world->surroundings, course, meeting->surface};
    const Vector middle = middle_on_surface(manifold);
    const SurfaceMotion motion = surroundings_motion(approach.surroundings, meeting->surface, middle, manifold->normal);
    Vector centre = course->frame.centre;
    if (meeting->surface >= FACE_COUNT &&
        !anticipate(look_at_surface, &approach, vector_step(course->move, -finder->dt, motion.touch.velocity),
                    course->convex->outer_radius, &centre, manifold))
        return;
    ContactList *list = &finder->list;
    const bool moves = !barriers_stand_still(population->barriers, meeting->surface);
    Contact *contact = add_contact(finder, row, population->set_count + meeting->surface, manifold, centre, middle);
    contact->partner = finder->surface_keys[meeting->surface];
    contact->slots[1] = (int32_t)(population->store.rows.count + population->store.rows.ghost_count) +
                        (moves ? ++list->moving_count : 0);
    list->at_surfaces =
        memory_reserve(list->at_surfaces, &finder->surface_capacity, list->surface_count + 1U, sizeof(SurfaceContact));
    list->at_surfaces[list->surface_count++] = (SurfaceContact){list->count - 1, motion};
}

static void collide_row(Finder *finder, Sharing *sharing, int32_t row) {
    const Links *links = &finder->world->population.store.rows.links;
    const Course *course = &finder->courses[row];
    const int32_t first = finder->list.count;
    for (int32_t i = finder->starts[row]; i < finder->starts[row + 1]; i++)
        meet_body(finder, sharing, row, finder->partners[i]);
    Meeting meetings[MOST_MEETINGS];
    const int count =
        meet_surroundings(&(Approach){finder->world->surroundings, course}, course->frame.centre, meetings);
    for (int i = 0; i < count; i++)
        meet_surface(finder, row, &meetings[i]);
    if (finder->list.count > first)
        recall_forces(finder->list.items + first, finder->list.count - first,
                      strip_row(finder->links, column_integers(links->first)[row]), column_integers(links->count)[row]);
    finder->starts[row] = first;
}

ContactList *finder_collide(Finder *finder, Sharing *sharing) {
    const Columns *rows = &finder->world->population.store.rows;
    ContactList *list = &finder->list;
    list->count = list->surface_count = list->moving_count = 0;
    for (int32_t row = 0; row < rows->count; row++)
        collide_row(finder, sharing, row);
    finder->starts[rows->count] = list->count;
    Contact *filler = append_contact(finder);
    filler->normal[0] = filler->thickness = 1;
    filler->slots[0] = filler->slots[1] = (int32_t)(rows->count + rows->ghost_count);
    list->count--;
    return list;
}

bool finder_has_strays(const Finder *finder, const Slots *slots) {
    bool has_strays = false;
    for (int64_t row = 0; row < finder->world->population.store.rows.count; row++) {
        const Course *course = &finder->courses[row];
        for (int axis = 0; axis < 3; axis++) {
            const double middle = course->move.at[axis] / 2;
            has_strays |=
                fabs(slots->shift[row][LINEAR + axis] - middle) > fabs(middle) + course->convex->inner_radius / 2;
        }
    }
    return has_strays;
}

void finder_remember(const Finder *finder) {
    const Columns *rows = &finder->world->population.store.rows;
    const Links *links = &rows->links;
    links->table->count = 0;
    columns_reserve(links->table, finder->list.count);
    links->table->count = finder->list.count;
    memcpy(finder->links->rows, finder->list.items, (size_t)finder->list.count * sizeof(Contact));
    for (int64_t row = 0; row < rows->count; row++) {
        column_integers(links->first)[row] = finder->starts[row];
        column_integers(links->count)[row] = finder->starts[row + 1] - finder->starts[row];
    }
}
