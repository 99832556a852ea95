#include "rigid/world/outline.h"

#include "core/memory.h"
#include "rigid/collide/hull.h"

#include <stdlib.h>

// The sides of a circle. A polygon has few points, so it may have more of them.
enum { SIDES = 16, FLAT_SIDES = 32 };

static Outline allocate(int points, int cells, int corners) {
    return (Outline){{points, cells, corners, ALLOCATE(int32_t, cells * corners)}, ALLOCATE(Vector, points)};
}

static Outline allocate_polygon(int corners) {
    const Outline outline = allocate(corners, 1, corners);
    for (int i = 0; i < corners; i++)
        outline.likeness.cells[i] = i;
    return outline;
}

static int32_t *put_triangle(int32_t *cell, int a, int b, int c) {
    cell[0] = a, cell[1] = b, cell[2] = c;
    return cell + 3;
}

static Outline draw_polygon(const Hull *hull) {
    const Outline outline = allocate_polygon(hull->face_count);
    for (int i = 0; i < hull->face_count; i++)
        outline.points[i] = hull_corner(hull, &hull->faces[i], 0);
    return outline;
}

static Outline draw_polyhedron(const Hull *hull) {
    const HullFace *end = hull->faces + hull->face_count;
    int triangles = 0;
    for (const HullFace *face = hull->faces; face < end; face++)
        triangles += face->count - 2;
    const Outline outline = allocate(hull->vertex_count, triangles, 3);
    memcpy(outline.points, hull->vertices, (size_t)hull->vertex_count * sizeof(Vector));
    int32_t *next = outline.likeness.cells;
    for (const HullFace *face = hull->faces; face < end; face++)
        for (const int *first = hull->corners + face->first, *at = first + 2; at < first + face->count; at++)
            next = put_triangle(next, *first, at[-1], *at);
    return outline;
}

// The half of a round solid's section that lies above its axis, from one pole to the other.
typedef struct {
    int count;
    Vector points[FLAT_SIDES / 2 + 4];
} Profile;

static void extend(Profile *profile, double x, double y) {
    const Vector *last = profile->count ? &profile->points[profile->count - 1] : NULL;
    if (!last || last->at[0] != x || last->at[1] != y)
        profile->points[profile->count++] = (Vector){{x, y}};
}

static Profile profile_of(const Convex *convex, int sides) {
    const double rounding = convex->rounding, angle = 2 * M_PI / sides;
    Profile profile = {0};
    extend(&profile, convex->ends[0] - rounding, 0);
    for (int i = sides / 4 - 1; i >= 0; i--)
        extend(&profile, convex->ends[0] - rounding * sin(i * angle), convex->radii[0] + rounding * cos(i * angle));
    for (int i = 0; i < sides / 4; i++)
        extend(&profile, convex->ends[1] + rounding * sin(i * angle), convex->radii[1] + rounding * cos(i * angle));
    extend(&profile, convex->ends[1] + rounding, 0);
    return profile;
}

static Outline mirror(Profile profile) {
    const Outline outline = allocate_polygon(2 * profile.count - 2);
    for (int i = 0; i < profile.count - 1; i++) {
        outline.points[i] = profile.points[profile.count - 1 - i];
        outline.points[profile.count - 1 + i] = (Vector){{profile.points[i].at[0], -profile.points[i].at[1]}};
    }
    return outline;
}

// The rings come first among the points, and then the two poles.
static Outline revolve(Profile profile) {
    const int rings = profile.count - 2, poles = rings * SIDES;
    const Outline outline = allocate(poles + 2, 2 * poles, 3);
    outline.points[poles] = profile.points[0];
    outline.points[poles + 1] = profile.points[rings + 1];
    int32_t *next = outline.likeness.cells;
    for (int here = 0; here < poles; here++) {
        const int ring = here / SIDES, beside = ring * SIDES + (here + 1) % SIDES;
        outline.points[here] =
            vector_turn(profile.points[ring + 1], vector_along(0, 1), 2 * M_PI * (here % SIDES) / SIDES);
        next = put_triangle(next, beside, here, ring > 0 ? here - SIDES : poles);
        next = put_triangle(next, here, beside, ring < rings - 1 ? beside + SIDES : poles + 1);
    }
    return outline;
}

Outline outline_create(const Convex *convex) {
    if (convex->hull)
        return convex->dim == 3 ? draw_polyhedron(convex->hull) : draw_polygon(convex->hull);
    return convex->dim == 3 ? revolve(profile_of(convex, SIDES)) : mirror(profile_of(convex, FLAT_SIDES));
}

void outline_destroy(Outline *outline) {
    free(outline->likeness.cells);
    free(outline->points);
}
