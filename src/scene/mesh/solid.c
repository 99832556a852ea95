// A point is inside where more parts than cavities hold it. A face is buried where the point just in front of it is
// inside. That changes only along the lines where other faces pass through the layer in front of it, so it is cut along
// those and each piece is judged by its centre.
#include "scene/mesh/solid.h"

#include "core/memory.h"
#include "core/random.h"
#include "scene/mesh/carve.h"
#include "scene/mesh/cavities.h"

#include <stdlib.h>

typedef struct {
    const Solid *solid;
    int32_t part; // the one whose winding is wanted
    int depth, winding;
} Probe;

static void add_holder(void *context, int32_t part, int winding) {
    Probe *probe = context;
    probe->depth += probe->solid->is_cavity[part] ? -1 : 1;
    probe->winding += part == probe->part ? winding : 0;
}

static Probe probe_at(const Solid *solid, int32_t part, Vector point) {
    Probe probe = {solid, part};
    shells_visit(&solid->shells, point, add_holder, &probe);
    return probe;
}

static bool is_inside(const Solid *solid, Vector point) {
    return probe_at(solid, -1, point).depth > 0;
}

// Seeking every crossing of a part with itself would take longer than all else, and CAD parts have none. So faces are
// probed at random, and only a part that is not on just the right side of one is searched in full.
static bool seems_tangled(const Solid *solid, const Part *part, int32_t index) {
    enum { PROBES_PER_TRIANGLE = 16, PROBES_IN_ALL = 30000 };
    const Triangles *triangles = &solid->shells.surface.triangles;
    const int64_t probes = (int64_t)(part->count * fmin(PROBES_PER_TRIANGLE, 1.0 * PROBES_IN_ALL / triangles->count));
    for (int64_t probe = 0; probe < probes; probe++) {
        const Facet facet = facet_of(triangles, part->first + (int32_t)(probe * part->count / probes));
        const Vector on_edge =
            vector_between(facet.at[0], facet.at[1], 0.05 + 0.9 * random_uniform(0, (uint64_t)probe));
        const Vector on_face = vector_between(facet.at[2], on_edge, 0.05 + 0.9 * random_uniform(1, (uint64_t)probe));
        const int is_behind = probe % 2 != 0;
        const Vector point = vector_step(on_face, (is_behind ? -CONTACT : CONTACT) / 10, facet_normal(&facet));
        if (facet_area(&facet) > CONTACT * bounds_diagonal(facet_box(&facet)) &&
            probe_at(solid, index, point).winding != is_behind - solid->is_cavity[index])
            return true;
    }
    return false;
}

typedef struct {
    const Solid *solid;
    Bvh part_boxes;
    Indices found;
    Cuts cuts;
    Triangles exposed;
    // The face in hand.
    int32_t part;
    bool is_tangled;
    Vector normal;
    bool is_whole; // none of its pieces is buried
} Exposure;

static Facet lift(const Facet *facet, Vector normal, double height) {
    return (Facet){{vector_step(facet->at[0], height, normal), vector_step(facet->at[1], height, normal),
                    vector_step(facet->at[2], height, normal)}};
}

// A sliver may lie in the crack between two parts that touch, so it is probed on either side.
static bool is_in_the_open(const Exposure *exposure, const Facet *front) {
    Vector longest = facet_edge(front, 0);
    for (int k = 1; k < 3; k++)
        if (vector_length(facet_edge(front, k)) > vector_length(longest))
            longest = facet_edge(front, k);
    const Vector centre = facet_centre(front), across = vector_direction(vector_cross(exposure->normal, longest));
    if (facet_area(front) > 2 * CONTACT * vector_length(longest))
        return !is_inside(exposure->solid, centre);
    return !is_inside(exposure->solid, vector_step(centre, CONTACT, across)) &&
           !is_inside(exposure->solid, vector_step(centre, -CONTACT, across));
}

// A face of a tangled part need not have solid behind it.
static void judge_piece(void *context, const Facet *front) {
    Exposure *exposure = context;
    const Vector behind = vector_step(facet_centre(front), -2 * CONTACT, exposure->normal);
    if (!is_in_the_open(exposure, front) || (exposure->is_tangled && !is_inside(exposure->solid, behind))) {
        exposure->is_whole = false;
        return;
    }
    const Facet piece = lift(front, exposure->normal, -CONTACT);
    const int32_t first = exposure->exposed.vertex_count;
    for (int k = 0; k < 3; k++)
        triangles_add_vertex(&exposure->exposed, piece.at[k].at);
    triangles_add(&exposure->exposed, first, first + 1, first + 2);
}

static bool meets_other_part(Exposure *exposure, Bounds region) {
    bvh_find(&exposure->part_boxes, region, &exposure->found);
    return exposure->found.count > 1 || (exposure->found.count == 1 && exposure->found.at[0] != exposure->part);
}

static void find_cuts(Exposure *exposure, const Facet *front) {
    const Shells *shells = &exposure->solid->shells;
    bvh_find(&shells->surface.bvh, facet_box(front), &exposure->found);
    exposure->cuts.count = 0;
    for (size_t i = 0; i < exposure->found.count; i++)
        if (exposure->is_tangled || shells->part_of[exposure->found.at[i]] != exposure->part) {
            const Facet other = facet_of(&shells->surface.triangles, exposure->found.at[i]);
            cuts_add(&exposure->cuts, front, &other);
        }
}

// Adds what is exposed of the face with these corners, and returns whether that is all of it.
static bool expose_face(Exposure *exposure, int32_t a, int32_t b, int32_t c) {
    Triangles *exposed = &exposure->exposed;
    const Triangles before = *exposed;
    const Facet facet = {{vertex_of(exposed, a), vertex_of(exposed, b), vertex_of(exposed, c)}};
    exposure->normal = facet_normal(&facet);
    exposure->is_whole = true;
    const Facet front = lift(&facet, exposure->normal, CONTACT);
    if (exposure->is_tangled || meets_other_part(exposure, facet_box(&front))) {
        find_cuts(exposure, &front);
        carve(&front, &exposure->cuts, judge_piece, exposure);
    }
    if (exposure->is_whole) {
        exposed->count = before.count, exposed->vertex_count = before.vertex_count;
        triangles_add(exposed, a, b, c);
    }
    return exposure->is_whole;
}

// Where a tangled part is inside out, it is the back of a face that is exposed.
static bool expose_part(Exposure *exposure, const Part *part) {
    bool is_whole = true;
    exposure->is_tangled = seems_tangled(exposure->solid, part, exposure->part);
    for (int32_t triangle = part->first; triangle < part->first + part->count; triangle++) {
        const int32_t *corners = exposure->solid->shells.surface.triangles.corners[triangle];
        if (expose_face(exposure, corners[0], corners[1], corners[2]))
            continue;
        is_whole = false;
        if (exposure->is_tangled)
            expose_face(exposure, corners[1], corners[0], corners[2]);
    }
    return is_whole;
}

static Bounds part_box(const void *parts, int32_t part) {
    return ((const Part *)parts)[part].box;
}

static void expose(Solid *solid, const Parts *parts) {
    const Triangles *triangles = &solid->shells.surface.triangles;
    Exposure exposure = {.solid = solid, .part_boxes = bvh_build((int32_t)parts->count, part_box, parts->at)};
    for (int32_t vertex = 0; vertex < triangles->vertex_count; vertex++)
        triangles_add_vertex(&exposure.exposed, triangles->vertices[vertex]);
    for (; exposure.part < (int32_t)parts->count; exposure.part++)
        solid->has_buried |= !expose_part(&exposure, &parts->at[exposure.part]);
    if (solid->has_buried)
        solid->exposed = surface_create(exposure.exposed);
    else
        triangles_free(&exposure.exposed);
    bvh_free(&exposure.part_boxes);
    free(exposure.found.at);
    free(exposure.cuts.at);
}

Solid solid_from_triangles(const Parts *parts) {
    Solid solid = {.shells = {surface_create(parts->closed), ALLOCATE(int32_t, parts->closed.count)}};
    for (int32_t part = 0; part < (int32_t)parts->count; part++)
        for (int32_t n = 0; n < parts->at[part].count; n++)
            solid.shells.part_of[parts->at[part].first + n] = part;
    solid.is_cavity = cavities_find(parts, &solid.shells);
    for (size_t part = 0; part < parts->count; part++)
        if (solid.is_cavity[part])
            parts_turn_over(&solid.shells.surface.triangles, &parts->at[part]);
    expose(&solid, parts);
    return solid;
}

void solid_free(Solid *solid) {
    surface_free(&solid->shells.surface);
    surface_free(&solid->exposed);
    free(solid->shells.part_of);
    free(solid->is_cavity);
}

const Surface *solid_boundary(const Solid *solid) {
    return solid->has_buried ? &solid->exposed : &solid->shells.surface;
}

// The point may lie in a crack between parts that touch, so it gets a second chance, in a direction that no wall has.
bool solid_holds(const Solid *solid, Vector point, double clearance) {
    const Vector aslant = {{0.2673, 0.4583, 0.8476}};
    return is_inside(solid, point) ||
           (solid->has_buried && is_inside(solid, vector_step(point, fmin(clearance / 2, 16 * CONTACT), aslant)));
}

bool solid_covers(const Solid *solid, const Facet *facet) {
    for (int k = 0; k <= 3; k++) {
        const Vector point = k < 3 ? facet->at[k] : facet_centre(facet);
        if (!surface_is_within(&solid->shells.surface, point, CONTACT) && !is_inside(solid, point))
            return false;
    }
    return true;
}
