// Parts are closed and face outwards, and cavities inwards, so a point is inside where the winding number is not zero.
// A face is buried where the point just in front of it is inside. That changes only along the lines where other faces
// pass through the layer in front of it, so it is cut along those and each piece is judged by its centre.
#include "scene/mesh/solid.h"

#include "core/memory.h"
#include "core/random.h"
#include "scene/mesh/carve.h"

#include <stdlib.h>

// How far in front of a face it is probed. Parts that come nearer than this touch.
static const double CONTACT = 2e-5;

typedef struct {
    const Parts *parts;
    Surface *whole;
    int32_t *part_of; // by triangle
    bool *is_cavity;  // by part
    Bvh part_boxes;
    Indices found;
} Layers;

static Extent part_extent(const void *parts, int32_t part) {
    return ((const Part *)parts)[part].extent;
}

static Facet lift(const Facet *facet, Vec normal, double height) {
    return (Facet){{vec_step(facet->at[0], height, normal), vec_step(facet->at[1], height, normal),
                    vec_step(facet->at[2], height, normal)}};
}

// Whether the larger parts fill the point, and in the file faced the other way from this one.
static bool is_hollowed_by(Layers *layers, const Part *inner, Vec point) {
    int depth = 0, depth_in_file = 0;
    bvh_find(&layers->whole->bvh, extent_above(point), &layers->found);
    for (size_t i = 0; i < layers->found.count; i++) {
        const int32_t triangle = layers->found.at[i], part = layers->part_of[triangle];
        if (layers->parts->at[part].volume <= inner->volume)
            continue;
        const Facet facet = facet_of(&layers->whole->triangles, triangle);
        const int crossing = facet_crossing(&facet, point);
        depth += layers->is_cavity[part] ? -crossing : crossing;
        depth_in_file += layers->parts->at[part].was_inverted ? -crossing : crossing;
    }
    return depth > 0 && (depth_in_file < 0) != inner->was_inverted;
}

// A cavity has solid on both sides of every face. Vertices are numbered as they are first used, so each is probed once.
static bool is_cavity(Layers *layers, const Part *part) {
    const Triangles *triangles = &layers->whole->triangles;
    int32_t newest = -1;
    for (int32_t triangle = part->first; triangle < part->first + part->count; triangle++) {
        const Facet facet = facet_of(triangles, triangle);
        const Vec normal = facet_normal(&facet), centre = facet_centre(&facet);
        if (!is_hollowed_by(layers, part, vec_step(centre, CONTACT, normal)))
            return false;
        const int32_t *corners = triangles->corners[triangle], probed = newest;
        for (int k = 0; k < 3; k++) {
            if (corners[k] > probed && !is_hollowed_by(layers, part, facet.at[k]))
                return false;
            newest = corners[k] > newest ? corners[k] : newest;
        }
        if (newest > probed && !is_hollowed_by(layers, part, vec_step(centre, -CONTACT, normal)))
            return false;
    }
    return true;
}

static int compare_volumes(const void *left, const void *right) {
    const Part *a = *(const Part *const *)left, *b = *(const Part *const *)right;
    return a->volume != b->volume ? (a->volume < b->volume ? 1 : -1) : a->first - b->first;
}

// From the largest part down, since each depends on those round it.
static void turn_cavities(Layers *layers) {
    const Parts *parts = layers->parts;
    const Part **by_volume = ALLOCATE(const Part *, parts->count);
    for (size_t i = 0; i < parts->count; i++)
        by_volume[i] = &parts->at[i];
    qsort(by_volume, parts->count, sizeof(const Part *), compare_volumes);
    for (size_t i = 1; i < parts->count; i++)
        layers->is_cavity[by_volume[i] - parts->at] = !by_volume[i]->is_assembled && is_cavity(layers, by_volume[i]);
    free(by_volume);
    for (size_t i = 0; i < parts->count; i++)
        if (layers->is_cavity[i])
            parts_turn_over(&layers->whole->triangles, &parts->at[i]);
}

static int part_winding(Layers *layers, int32_t part, Vec point) {
    int winding = 0;
    bvh_find(&layers->whole->bvh, extent_above(point), &layers->found);
    for (size_t i = 0; i < layers->found.count; i++)
        if (layers->part_of[layers->found.at[i]] == part) {
            const Facet facet = facet_of(&layers->whole->triangles, layers->found.at[i]);
            winding += facet_crossing(&facet, point);
        }
    return winding;
}

// Seeking every crossing of a part with itself would take longer than all else, and CAD parts have none; so this only
// probes in front of its faces, at random. Any part that is found buried there is then searched in full.
static bool seems_to_cross_itself(Layers *layers, int32_t index) {
    enum { PROBES_PER_TRIANGLE = 16, PROBES_IN_ALL = 30000 };
    const Part *part = &layers->parts->at[index];
    const Triangles *triangles = &layers->whole->triangles;
    const int64_t probes = (int64_t)(part->count * fmin(PROBES_PER_TRIANGLE, 1.0 * PROBES_IN_ALL / triangles->count));
    for (int64_t probe = 0; probe < probes; probe++) {
        const Facet facet = facet_of(triangles, part->first + (int32_t)(probe * part->count / probes));
        const Vec on_edge = vec_between(facet.at[0], facet.at[1], random_uniform(0, (uint64_t)probe));
        const Vec on_face = vec_between(facet.at[2], on_edge, sqrt(random_uniform(1, (uint64_t)probe)));
        const Vec point = vec_step(on_face, CONTACT / 100, facet_normal(&facet));
        if (facet_area(&facet) > CONTACT * CONTACT && part_winding(layers, index, point) != -layers->is_cavity[index])
            return true;
    }
    return false;
}

typedef struct {
    const Surface *whole;
    Vec normal;       // of the face in hand
    Triangles pieces; // of it, that are exposed; with vertices of their own
    bool is_changed;  // it is not exposed as a whole
} Exposure;

// A sliver may lie in the crack between two parts that touch, so it is probed on either side.
static int winding_at(const Exposure *exposure, const Facet *front) {
    Vec longest = facet_edge(front, 0);
    for (int k = 1; k < 3; k++)
        if (vec_length(facet_edge(front, k)) > vec_length(longest))
            longest = facet_edge(front, k);
    const Vec centre = facet_centre(front), across = vec_unit(vec_cross(exposure->normal, longest));
    if (facet_area(front) > 2 * CONTACT * vec_length(longest))
        return surface_winding(exposure->whole, centre);
    const int winding = surface_winding(exposure->whole, vec_step(centre, CONTACT, across));
    return winding != 0 ? winding : surface_winding(exposure->whole, vec_step(centre, -CONTACT, across));
}

// Where a part is twisted inside out, the winding number is -1 in front of a face and 0 behind it.
static void judge_piece(void *context, const Facet *front) {
    Exposure *exposure = context;
    const int winding = winding_at(exposure, front);
    exposure->is_changed |= winding != 0;
    if (winding != 0 && winding != -1)
        return;
    const Facet piece = lift(front, exposure->normal, -CONTACT);
    int32_t corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] = triangles_add_vertex(&exposure->pieces, piece.at[k].at);
    triangles_add(&exposure->pieces, corners[winding != 0], corners[winding == 0], corners[2]);
}

// Whether the region meets the box of any part but this one.
static bool meets_other_part(Layers *layers, int32_t part, Extent region) {
    bvh_find(&layers->part_boxes, region, &layers->found);
    return layers->found.count > 1 || (layers->found.count == 1 && layers->found.at[0] != part);
}

// Returns whether the triangle is exposed as a whole. If not, its exposed pieces have been added.
static bool expose_triangle(Layers *layers, int32_t triangle, bool crosses_itself, Cuts *cuts, Exposure *exposure) {
    const Triangles *triangles = &layers->whole->triangles;
    const int32_t part = layers->part_of[triangle];
    const Facet facet = facet_of(triangles, triangle);
    exposure->normal = facet_normal(&facet);
    const Facet front = lift(&facet, exposure->normal, CONTACT);
    if (!crosses_itself && !meets_other_part(layers, part, facet_extent(&front)))
        return true;
    bvh_find(&layers->whole->bvh, facet_extent(&front), &layers->found);
    cuts->count = 0;
    for (size_t i = 0; i < layers->found.count; i++)
        if (crosses_itself || layers->part_of[layers->found.at[i]] != part) {
            const Facet other = facet_of(triangles, layers->found.at[i]);
            cuts_add(cuts, &front, &other);
        }
    const Triangles before = exposure->pieces;
    exposure->is_changed = false;
    carve(&front, cuts, judge_piece, exposure);
    if (!exposure->is_changed)
        exposure->pieces.count = before.count, exposure->pieces.vertex_count = before.vertex_count;
    return !exposure->is_changed;
}

static void expose(Layers *layers, Solid *solid) {
    const Triangles *triangles = &layers->whole->triangles;
    Exposure exposure = {.whole = layers->whole};
    Cuts cuts = {0};
    for (int32_t vertex = 0; vertex < triangles->vertex_count; vertex++)
        triangles_add_vertex(&exposure.pieces, triangles->vertices[vertex]);
    for (int32_t index = 0; index < (int32_t)layers->parts->count; index++) {
        const Part *part = &layers->parts->at[index];
        const bool crosses_itself = seems_to_cross_itself(layers, index);
        for (int32_t triangle = part->first; triangle < part->first + part->count; triangle++) {
            const int32_t *corners = triangles->corners[triangle];
            if (expose_triangle(layers, triangle, crosses_itself, &cuts, &exposure))
                triangles_add(&exposure.pieces, corners[0], corners[1], corners[2]);
            else
                solid->has_buried = true;
        }
    }
    free(cuts.at);
    if (solid->has_buried)
        solid->exposed = surface_create(exposure.pieces);
    else
        triangles_free(&exposure.pieces);
}

Solid solid_create(const Parts *parts) {
    Solid solid = {.whole = surface_create(parts->closed)};
    Layers layers = {.parts = parts,
                     .whole = &solid.whole,
                     .part_of = ALLOCATE(int32_t, parts->closed.count),
                     .is_cavity = ALLOCATE(bool, parts->count),
                     .part_boxes = bvh_build((int32_t)parts->count, part_extent, parts->at)};
    for (int32_t part = 0; part < (int32_t)parts->count; part++)
        for (int32_t n = 0; n < parts->at[part].count; n++)
            layers.part_of[parts->at[part].first + n] = part;
    turn_cavities(&layers);
    expose(&layers, &solid);
    free(layers.part_of);
    free(layers.is_cavity);
    free(layers.found.at);
    bvh_free(&layers.part_boxes);
    return solid;
}

void solid_free(Solid *solid) {
    surface_free(&solid->whole);
    surface_free(&solid->exposed);
}

const Surface *solid_boundary(const Solid *solid) {
    return solid->has_buried ? &solid->exposed : &solid->whole;
}

// The point may lie in a crack between parts that touch, so it gets a second chance, in a direction that no wall has.
bool solid_holds(const Solid *solid, Vec point, double clearance) {
    const Vec aslant = {{0.2673, 0.4583, 0.8476}};
    return surface_winding(&solid->whole, point) != 0 ||
           (solid->has_buried &&
            surface_winding(&solid->whole, vec_step(point, fmin(clearance / 2, 16 * CONTACT), aslant)) != 0);
}

bool solid_covers(const Solid *solid, const Facet *facet) {
    for (int k = 0; k <= 3; k++) {
        const Vec point = k < 3 ? facet->at[k] : facet_centre(facet);
        if (!surface_is_within(&solid->whole, point, CONTACT) && surface_winding(&solid->whole, point) == 0)
            return false;
    }
    return true;
}
