#include "particles/springs/cutting.h"

#include "particles/seeding/birth.h"
#include "particles/springs/pins.h"

// Before the run, every rank looks at each node of a set up to this size. Seeding checks them all, in shares.
enum { MOST_PREVIEWED = 1 << 18 };

static const char INITIAL_KEY[] = "initial.from";
static const char SAME_NODES[] =
    "Springs follow from the ids, so both runs need the same nodes, but for any that left through an open face";
// A set that lacks nodes is taken for another pattern's if the edges of one have this mean strain.
static const double FOREIGN_STRAIN = 1;

// The nodes of one set, as they are gone through.
typedef struct {
    const ClothSettings *own;
    const char *key;
    Region region;
    double *held; // how many each group of pins has
} Cutter;

static Cutter cutter_create(const Scene *scene, const ClothSettings *own, const char *key) {
    return (Cutter){own, key, region_create(scene, NULL, false), ALLOCATE(double, pins_group_count(own))};
}

static bool cutter_finish(Cutter *cutter, Error *error) {
    for (int group = 0; group < pins_group_count(cutter->own); group++)
        if (cutter->held[group] == 0)
            error_at_key(error, pins_group_key(cutter->own, group, cutter->key).text, "holds no node of the %s",
                         cutter->own->pattern->kind->name);
    region_destroy(&cutter->region);
    free(cutter->held);
    return error->status == STATUS_OK;
}

static Vector wrap(const Domain *domain, Vector point) {
    for (int axis = 0; axis < domain->size.dim; axis++) {
        const double period = domain->size.length[axis];
        if (domain->periodic & 1U << axis)
            point.at[axis] -= period * floor((point.at[axis] - domain->origin[axis]) / period);
    }
    return point;
}

// A pinned node may lie in a solid, as where a flag meets its pole.
static void check_place(const Cutter *cutter, int64_t id, Vector drawn, bool is_pinned, Error *error) {
    const Region *region = &cutter->region;
    const Vector place = wrap(&region->scene->domain, drawn);
    bool is_outside = false;
    for (int axis = 0; axis < region->dim; axis++)
        is_outside |= bounds_excess(&region->domain, place, axis) > region->slack;
    Text reason;
    if ((is_outside || !is_pinned) && region_refuses(region, place, false, &reason))
        error_at_key(error, text_format("%s.%s", cutter->key, cutter->own->pattern->kind->name).text, "node %lld at %s",
                     (long long)id, reason.text);
}

static int count_group(Cutter *cutter, Vector drawn, Error *error) {
    const int group = pins_find_group(cutter->own, &cutter->region, drawn, 0);
    if (group == NO_GROUP)
        return group;
    const int rival = pins_find_group(cutter->own, &cutter->region, drawn, group + 1);
    if (rival != NO_GROUP)
        error_at_key(error, pins_group_key(cutter->own, rival, cutter->key).text,
                     "holds the node at %s, which %s holds too", text_point(drawn.at, cutter->region.dim).text,
                     pins_group_key(cutter->own, group, cutter->key).text);
    cutter->held[group]++;
    return group;
}

bool cutting_check(ParticleCase source, const ClothSettings *own, const char *key, Error *error) {
    if (own->pattern->count > MOST_PREVIEWED)
        return true;
    Cutter cutter = cutter_create(source.scene, own, key);
    for (int64_t id = 0; id < own->pattern->count && error->status == STATUS_OK; id++) {
        const Vector drawn = pattern_place(own->pattern, id);
        const bool is_pinned = count_group(&cutter, drawn, error) != NO_GROUP;
        if (!source.inherits)
            check_place(&cutter, id, drawn, is_pinned, error);
    }
    return cutter_finish(&cutter, error);
}

static int64_t id_of(const Population *population, int64_t row) {
    return column_integers(population->store.id)[row];
}

static bool append_share(Population *population, const Set *set, Error *error) {
    const Pattern *pattern = cloth_settings(set->settings)->pattern;
    const Portion share = team_portion(pattern->count, population->team->rank, population->team->size);
    const int64_t first = population->store.rows.count;
    for (int64_t id = share.first; id < share.end; id++)
        birth_append(population, wrap(&population->source.scene->domain, pattern_place(pattern, id)));
    birth_complete(population, set, birth_motion(set), first, share.first, error);
    return team_agree(population->team, error);
}

static bool has_way_out(const Scene *scene) {
    for (int face = 0; face < FACE_COUNT; face++)
        if (scene_surface_is_open(scene, face))
            return true;
    return false;
}

// A bit for each id that some rank has.
static unsigned char *call_roll(const Population *population, const Set *set, int64_t count) {
    unsigned char *present = ALLOCATE(unsigned char, count / 8 + 1);
    for (int64_t row = 0; row < population->store.rows.count; row++)
        if (population_set(population, row) == set)
            present[id_of(population, row) / 8] |= 1U << id_of(population, row) % 8;
    MPI_Allreduce(MPI_IN_PLACE, present, team_count(count / 8 + 1), MPI_UNSIGNED_CHAR, MPI_BOR, population->team->comm);
    return present;
}

// `present` stays NULL if no node has left.
static bool adopt(Population *population, const Set *set, unsigned char **present, Error *error) {
    const Pattern *pattern = cloth_settings(set->settings)->pattern;
    double counts[2] = {0}; // of all, and of those with an id that the pattern lacks
    for (int64_t row = 0; row < population->store.rows.count; row++)
        if (population_set(population, row) == set) {
            counts[0]++;
            counts[1] += id_of(population, row) < 0 || id_of(population, row) >= pattern->count;
        }
    team_sum(population->team, counts, LENGTH(counts));
    const bool lacks_some = counts[0] != (double)pattern->count;
    if (counts[1] > 0 || (lacks_some && !has_way_out(population->source.scene)))
        return error_at_key(error, INITIAL_KEY, "the %.0f nodes that it has of %s are not the %lld of this %s. %s",
                            counts[0], set->name, (long long)pattern->count, pattern->kind->name, SAME_NODES);
    *present = lacks_some ? call_roll(population, set, pattern->count) : NULL;
    return seeding_adopt(population, set, error);
}

static int64_t if_present(const unsigned char *present, int64_t id) {
    return id == NO_NODE || !present || present[id / 8] >> id % 8 & 1 ? id : NO_NODE;
}

static void add_springs(Cloth *cloth, int64_t row, const NodeShare *share, const unsigned char *present) {
    const ClothSettings *own = cloth_settings(population_set(&cloth->population, row)->settings);
    const Links *links = &cloth->population.store.rows.links;
    const int64_t first = column_integers(links->first)[row] = links->table->count;
    for (const Tie *tie = share->ties; tie < share->ties + share->tie_count; tie++) {
        const bool pulls = tie->kind != TIE_IDLE && own->stiffness[tie->kind] > 0;
        if ((!pulls && tie->third == NO_NODE) || if_present(present, tie->partner) == NO_NODE)
            continue;
        const int64_t link = columns_append(links->table, 1);
        *cloth_spring(cloth, link) = (Spring){tie->partner,
                                              if_present(present, tie->third),
                                              (real)tie->length,
                                              pulls ? (real)own->stiffness[tie->kind] : 0,
                                              pulls ? (real)own->damping : 0,
                                              tie->kind == TIE_STRETCH};
    }
    column_integers(links->count)[row] = links->table->count - first;
}

// Over a node's extent. In 2D all things are of unit depth.
static double volume_per_extent(const Pattern *pattern, int dim) {
    const int across = dim - pattern->dim;
    return across == 0 ? 1 : across == 1 ? pattern->thickness : particle_volume(2, pattern->thickness);
}

static void weigh(Cloth *cloth, int64_t row, const NodeShare *share, Vector drawn) {
    const Population *population = &cloth->population;
    const Set *set = population_set(population, row);
    const Pattern *pattern = cloth_settings(set->settings)->pattern;
    const double mass = set->density * volume_per_extent(pattern, cloth->dim) * share->extent + share->load;
    const Vector rest = vector_subtract(drawn, vector_from(population->store.rows.origin));
    column_set(population->mass, 0, row, mass);
    (*cloth_position(cloth, row))[3] = (real)share->spacing;
    (*cloth_velocity(cloth, row))[3] = (real)(1 / mass);
    ((Quad *)cloth->rest->rows)[row] = QUAD_FROM(rest);
}

// A run leaves its nodes a little inside the solids at most.
static void check_inherited_place(const Cutter *cutter, const Population *population, int64_t row, double spacing,
                                  Error *error) {
    const Vector place = birth_place(population, row);
    const Intrusion intrusion = region_intrusion(&cutter->region, place, 0);
    if (intrusion.depth > spacing / 2)
        error_at_key(error, INITIAL_KEY, "node %lld of %s, at %s, is inside %s", (long long)id_of(population, row),
                     population_set(population, row)->name, text_point(place.at, cutter->region.dim).text,
                     intrusion.solid);
}

static void complete(Cloth *cloth, Cutter *cutter, int64_t row, const unsigned char *present, Error *error) {
    const Population *population = &cloth->population;
    const Pattern *pattern = cutter->own->pattern;
    const bool is_inherited = population_inherits(population, population_set(population, row));
    const int64_t id = id_of(population, row);
    const Vector drawn = pattern_place(pattern, id);
    NodeShare share;
    pattern->kind->describe(pattern, id, &share);
    weigh(cloth, row, &share, drawn);
    add_springs(cloth, row, &share, present);
    const int group = count_group(cutter, drawn, error);
    if (!is_inherited)
        check_place(cutter, id, drawn, group != NO_GROUP, error);
    else if (group == NO_GROUP)
        check_inherited_place(cutter, population, row, share.spacing, error);
    if (group != NO_GROUP)
        pins_hold(cloth, row, group, drawn, is_inherited);
}

static bool seed_set(Cloth *cloth, int index, Error *error) {
    Population *population = &cloth->population;
    Set *set = &population->sets[index];
    const ClothSettings *own = cloth_settings(set->settings);
    const Text key = set_key(set->settings, set->name);
    unsigned char *present = NULL;
    const bool has_rows = population_inherits(population, set) ? adopt(population, set, &present, error)
                                                               : append_share(population, set, error);
    Cutter cutter = cutter_create(population->source.scene, own, key.text);
    for (int64_t row = 0; has_rows && row < population->store.rows.count; row++)
        if (population_set(population, row) == set)
            complete(cloth, &cutter, row, present, error);
    free(present);
    set->next_id = own->pattern->count;
    team_agree(population->team, error);
    team_sum(population->team, cutter.held, pins_group_count(own));
    return cutter_finish(&cutter, error);
}

bool cutting_seed(void *self, Error *error) {
    Cloth *cloth = self;
    for (int set = 0; set < cloth->population.set_count; set++)
        if (!seed_set(cloth, set, error))
            return false;
    return true;
}

static bool check_fit(Cloth *cloth, const Set *set, Error *error) {
    Population *population = &cloth->population;
    const Column *strain = columns_find(&population->store.rows, "strain");
    double count = 0, most_strain = 0;
    for (int64_t row = 0; row < population->store.rows.count; row++)
        if (population_set(population, row) == set) {
            count++;
            most_strain = larger(most_strain, column_get(strain, 0, row));
        }
    team_sum(population->team, &count, 1);
    team_max(population->team, &most_strain, 1);
    return count == (double)set->next_id || most_strain < FOREIGN_STRAIN ||
           error_at_key(error, INITIAL_KEY, "has %.0f of the %lld nodes of %s, and they would stretch it by %.0f%%. %s",
                        count, (long long)set->next_id, set->name, 100 * most_strain, SAME_NODES);
}

bool cutting_start(void *self, Error *error) {
    Cloth *cloth = self;
    const Population *population = &cloth->population;
    bool is_fit = cloth_start(cloth, error) && population->state.particles.refresh(cloth, error);
    for (int set = 0; set < population->set_count && is_fit; set++)
        is_fit =
            !population_inherits(population, &population->sets[set]) || check_fit(cloth, &population->sets[set], error);
    return is_fit;
}
