// Contacts are speculative: any two solids that can reach each other within the pass get one, which only acts if its
// gap closes. So nothing is too fast or too thin.
#include "rigid/contacts/finder.h"

#include "core/gather.h"
#include "core/random.h"
#include "rigid/contacts/recall.h"

// Over this share of the smaller outer radius, the normal of a coming contact is as good as known.
static const double SHORT_WAY = 0.01;
// Two solids keep their contact, whose gaps the solver follows, until they have moved by this share of the smaller
// inner radius.
static const double RESTING_MOVE = 0.01;
enum { MOST_APPROACHES = 3 };

typedef struct {
    double friction, restitution;
} Coefficients;

struct Finder {
    World *world;
    Strip *links;
    Coefficients *coefficients; // by partner, which is a set or then a surface, and by set
    bool has_restitution;
    uint64_t *surface_keys;
    const Courses *courses;
    ContactList list;
    int32_t *starts; // of each row's contacts
    size_t start_capacity, contact_capacity, surface_capacity;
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

Finder *finder_create(const Courses *courses) {
    World *world = courses->world;
    const Scene *scene = world->population.source.scene;
    Finder *finder = ALLOCATE(Finder, 1);
    *finder = (Finder){world, .courses = courses};
    finder->links = recall_declare(&world->population.store.rows);
    finder->surface_keys = ALLOCATE(uint64_t, scene_surface_count(scene));
    for (int surface = 0; surface < scene_surface_count(scene); surface++)
        finder->surface_keys[surface] = random_key(scene_surface_name(scene, surface));
    pair_materials(finder);
    return finder;
}

void finder_destroy(Finder *finder) {
    void *const owned[] = {finder->coefficients, finder->surface_keys,     finder->starts,
                           finder->list.items,   finder->list.at_surfaces, finder};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

bool finder_has_restitution(const Finder *finder) {
    return finder->has_restitution;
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
    return &list->items[list->count++];
}

static Contact *add_contact(Finder *finder, const Manifold *manifold, Vector centre, Vector other_centre) {
    Contact *contact = memset(append_contact(finder), 0, sizeof(Contact));
    for (int i = 0; i < manifold->count; i++) {
        for (int axis = 0; axis < 3; axis++)
            contact->arms[axis][i] = (real)(manifold->points[i].at[axis] - centre.at[axis]);
        contact->gaps[i] = (real)manifold->gaps[i];
    }
    for (int axis = 0; axis < 3; axis++) {
        contact->normal[axis] = (real)manifold->normal.at[axis];
        contact->apart[axis] = (real)(other_centre.at[axis] - centre.at[axis]);
    }
    contact->count = (real)manifold->count;
    return contact;
}

// `partner` is a set, or the number of sets plus a surface.
static void assign(const Finder *finder, Contact *contact, int32_t row, int partner, double inner_radius) {
    const int set = (int)world_row(finder->world, row)->set;
    const Coefficients coefficients = finder->coefficients[partner * finder->world->population.set_count + set];
    contact->friction = (real)coefficients.friction;
    contact->restitution = (real)coefficients.restitution;
    contact->thickness = (real)(2 * inner_radius);
    contact->slots[0] = row;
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

static Contact *collide(Finder *finder, const Course *own, const Course *other, Vector move) {
    // Either may be stopped on the way.
    const double closing = larger(vector_length(move), larger(own->distance, other->distance));
    const double size = smaller(own->convex->outer_radius, other->convex->outer_radius);
    Couple couple = {own, other, closing + own->bulge + other->bulge};
    Vector centre = own->frame.centre;
    Manifold manifold;
    const bool may_touch =
        manifold_between(own->convex, &own->frame, other->convex, &other->frame, couple.margin, &manifold) &&
        !manifold_is_skimmed(&manifold, (Placed){own->convex, &own->frame}, (Placed){other->convex, &other->frame},
                             move) &&
        anticipate(look_at_body, &couple, move, size, &centre, &manifold);
    return may_touch ? add_contact(finder, &manifold, centre, other->frame.centre) : NULL;
}

static Contact *keep(Finder *finder, const Contact *resting) {
    Contact *contact = append_contact(finder);
    *contact = *resting;
    contact->is_kept = true;
    return contact;
}

static void meet_body(Finder *finder, Sharing *sharing, Memory memory, int32_t row, int32_t partner) {
    const Course *own = &finder->courses->items[row], *other = &finder->courses->items[partner];
    const Vector move = vector_subtract(own->move, other->move);
    const double inner_radius = smaller(own->convex->inner_radius, other->convex->inner_radius),
                 swing = own->swing + other->swing;
    const Contact *resting = recall_resting(memory, other->key, vector_subtract(other->frame.centre, own->frame.centre),
                                            RESTING_MOVE * inner_radius - swing - vector_length(move));
    Contact *contact = resting ? keep(finder, resting) : collide(finder, own, other, move);
    if (!contact)
        return;
    assign(finder, contact, row, (int)world_row(finder->world, partner)->set, inner_radius);
    contact->wear += (real)swing;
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
        sum = vector_add(sum, manifold_place(manifold, i));
    return vector_scale(1. / manifold->count, sum);
}

static void list_at_surface(Finder *finder, Contact *contact, int32_t row, const SurfaceMotion *motion) {
    const Population *population = &finder->world->population;
    const int surface = motion->touch.surface;
    ContactList *list = &finder->list;
    assign(finder, contact, row, population->set_count + surface, finder->courses->items[row].convex->inner_radius);
    contact->partner = finder->surface_keys[surface];
    contact->slots[1] = (int32_t)(population->store.rows.count + population->store.rows.ghost_count) +
                        (barriers_stand_still(population->barriers, surface) ? 0 : ++list->moving_count);
    list->at_surfaces =
        memory_reserve(list->at_surfaces, &finder->surface_capacity, list->surface_count + 1U, sizeof(SurfaceContact));
    list->at_surfaces[list->surface_count++] = (SurfaceContact){list->count - 1, *motion};
}

static void meet_surface(Finder *finder, int32_t row, Meeting *meeting) {
    const Course *course = &finder->courses->items[row];
    Manifold *manifold = &meeting->manifold;
    Approach approach = {finder->world->surroundings, course, meeting->surface};
    const Vector middle = middle_on_surface(manifold);
    const SurfaceMotion motion = surroundings_motion(approach.surroundings, meeting->surface, middle, manifold->normal);
    Vector centre = course->frame.centre;
    if (meeting->surface >= FACE_COUNT &&
        !anticipate(look_at_surface, &approach, vector_step(course->move, -finder->courses->dt, motion.touch.velocity),
                    course->convex->outer_radius, &centre, manifold))
        return;
    list_at_surface(finder, add_contact(finder, manifold, centre, middle), row, &motion);
}

static void meet_surfaces(Finder *finder, int32_t row) {
    Meeting meetings[MOST_MEETINGS];
    const Approach approach = {finder->world->surroundings, &finder->courses->items[row]};
    const int count = meet_surroundings(&approach, approach.course->frame.centre, meetings);
    for (int i = 0; i < count; i++)
        meet_surface(finder, row, &meetings[i]);
}

// -1 if the partner is a body.
static int surface_of(const Finder *finder, const Contact *contact) {
    int surface = scene_surface_count(finder->world->population.source.scene) - 1;
    while (surface >= 0 && finder->surface_keys[surface] != contact->partner)
        surface--;
    return surface;
}

// A body that rests on an obstacle is spared the search, which may be long. Its contacts with surfaces come last, and
// were found together. Returns whether they are kept.
static bool keep_surfaces(Finder *finder, int32_t row, Memory memory) {
    const World *world = finder->world;
    const Course *course = &finder->courses->items[row];
    if (memory.first == memory.end || !world->population.source.scene->obstacles.count)
        return false;
    const double wear = memory.end[-1].wear + course->swing + barriers_swept_distance(world->population.barriers) +
                        finder->courses->dt * vector_length(vector_from_reals(world_row(world, row)->velocity));
    if (wear >= RESTING_MOVE * course->convex->inner_radius || surface_of(finder, memory.end - 1) < FACE_COUNT)
        return false;
    for (const Contact *old = memory.first; old < memory.end; old++) {
        const int surface = surface_of(finder, old);
        if (surface < 0)
            continue;
        const Vector middle = vector_add(course->frame.centre, vector_from_reals(old->apart));
        const SurfaceMotion motion =
            surroundings_motion(world->surroundings, surface, middle, vector_from_reals(old->normal));
        list_at_surface(finder, keep(finder, old), row, &motion);
    }
    return true;
}

static void collide_row(Finder *finder, Sharing *sharing, int32_t row) {
    const Links *links = &finder->world->population.store.rows.links;
    const Courses *courses = finder->courses;
    const Contact *earlier = strip_row(finder->links, column_integers(links->first)[row]);
    const Memory memory = {earlier, earlier + column_integers(links->count)[row]};
    const int32_t first = finder->starts[row] = finder->list.count;
    for (int32_t i = courses->starts[row]; i < courses->starts[row + 1]; i++)
        meet_body(finder, sharing, memory, row, courses->partners[i]);
    if (!keep_surfaces(finder, row, memory))
        meet_surfaces(finder, row);
    if (finder->list.count > first)
        recall_forces(finder->list.items + first, finder->list.count - first, memory);
    for (int32_t i = first; i < finder->list.count; i++)
        recall_order_points(&finder->list.items[i]);
}

ContactList *finder_collide(Finder *finder, Sharing *sharing) {
    const Columns *rows = &finder->world->population.store.rows;
    ContactList *list = &finder->list;
    finder->starts = memory_reserve(finder->starts, &finder->start_capacity, (size_t)rows->count + 1, sizeof(int32_t));
    list->count = list->surface_count = list->moving_count = 0;
    for (int32_t row = 0; row < rows->count; row++)
        collide_row(finder, sharing, row);
    finder->starts[rows->count] = list->count;
    Contact *filler = memset(append_contact(finder), 0, sizeof(Contact));
    filler->normal[0] = filler->thickness = 1;
    filler->slots[0] = filler->slots[1] = (int32_t)(rows->count + rows->ghost_count);
    list->count--;
    return list;
}

static void wear_at_surfaces(const Finder *finder, const Slots *slots) {
    const ContactList *list = &finder->list;
    const double swept = barriers_swept_distance(finder->world->population.barriers);
    for (const SurfaceContact *at = list->at_surfaces; at < list->at_surfaces + list->surface_count; at++) {
        Contact *contact = &list->items[at->contact];
        const real *shift = (const real *)&slots->shift[contact->slots[0]];
        const double radius = finder->courses->items[contact->slots[0]].convex->outer_radius;
        contact->wear += (real)(swept + vector_length(vector_from_reals(shift + LINEAR)) +
                                radius * vector_length(vector_from_reals(shift + ANGULAR)));
    }
}

void finder_remember(const Finder *finder, const Slots *slots) {
    wear_at_surfaces(finder, slots);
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
