// The contacts that nodes may make in a pass, with surfaces and with each other. outside.h has the steps of a pass.
// Local.
#pragma once

#include "core/memory.h"
#include "particles/springs/cloth.h"
#include "particles/walls/path.h"
#include "scene/materials.h"
#include "solvers/colouring.h"

// Of their distance: the overlap that sweeps may leave between two nodes under load. To ease it would shake a pile.
static const double USUAL_OVERLAP = 0.1;

// What contacts need to know of a set.
typedef struct {
    const Material *material;
    double thickness;
} Pelt;

// A plane that a node stays in front of. A time t into the pass, it is clear of it by
//     gap + normal . (shift[node] - shift[other] - t * velocity).
typedef struct {
    Vector normal, velocity; // the latter is the surface's, sliding included, and zero in a pair
    Vector impulse;          // that a scheme has given the node by itself, to be counted in the load on a surface
    Vector arm;              // as a Touch's
    int32_t node, other;     // against a surface, the other is the node that stays zero
    int32_t surface;
    real gap, friction;
    real distance; // of a pair, as the pass began
} Brush;

typedef struct {
    Brush *items;
    int32_t count;
    struct Bristles *batches; // the same, with one in each lane
    int64_t batch_count;
    size_t capacity, batch_capacity;
} BrushList;

typedef struct Brushes {
    // By rising node, and alike for all copies of one. Pinned nodes have none.
    BrushList planes;
    // Each is on one rank only.
    BrushList pairs;
    bool has_pairs; // on any rank

    Step pass;
    real gravity;      // its strength
    double *radii;     // by set: how far its nodes rest off a surface
    double *frictions; // by set, and then by surface or, after those, by set
    int partner_count;
    Airspace airspace;
    real *clearances; // no surface was nearer to each node as the pass began
    size_t clearance_capacity;
    Colouring colouring;
} Brushes;

// With a pelt for each set.
Brushes *brushes_create(Cloth *cloth, const Pelt pelts[]);
void brushes_destroy(Brushes *brushes);

// The rest is for the files of this part.
static inline Brush *brush_list_append(BrushList *list) {
    list->items = memory_reserve(list->items, &list->capacity, (size_t)list->count + 1, sizeof(Brush));
    return &list->items[list->count++];
}

// With a surface or, counted after those, a set.
static inline double brushes_friction(const Brushes *brushes, int set, int partner) {
    return brushes->frictions[set * brushes->partner_count + partner];
}

// Collective. Once both lists stand.
void brushes_arrange(Cloth *cloth, Step pass);
// Adds what brushes_resolve() has given the nodes to the planes' impulses.
void brushes_collect_impulses(const Cloth *cloth);
