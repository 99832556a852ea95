#include "rigid/collide/hull.h"

#include "core/memory.h"

#include <stdlib.h>

// Up to here, looking at every vertex is quicker than climbing along edges.
enum { FEW_VERTICES = 16 };

Hull *hull_create(int vertex_count, int face_count, int corner_count) {
    Hull *hull = ALLOCATE(Hull, 1);
    *hull = (Hull){vertex_count,
                   face_count,
                   ALLOCATE(Vector, vertex_count),
                   ALLOCATE(HullFace, face_count),
                   ALLOCATE(int, corner_count),
                   ALLOCATE(Spoke, corner_count),
                   ALLOCATE(int, vertex_count + 1)};
    return hull;
}

void hull_destroy(Hull *hull) {
    if (!hull)
        return;
    free(hull->vertices);
    free(hull->faces);
    free(hull->corners);
    free(hull->spokes);
    free(hull->first_spokes);
    free(hull);
}

static int furthest_of_all(const Hull *hull, Vector direction) {
    int furthest = 0;
    double most = -INFINITY;
    for (int vertex = 0; vertex < hull->vertex_count; vertex++) {
        const double height = vector_dot(hull->vertices[vertex], direction);
        furthest = height > most ? vertex : furthest;
        most = larger(height, most);
    }
    return furthest;
}

static Vector octant_corner(int octant, Vector half) {
    for (int axis = 0; axis < 3; axis++)
        half.at[axis] *= octant >> axis & 1 ? 1 : -1;
    return half;
}

static void find_starts(Hull *hull) {
    for (int octant = 0; octant < 8; octant++)
        hull->starts[octant] = furthest_of_all(hull, octant_corner(octant, (Vector){{1, 1, 1}}));
}

void hull_connect(Hull *hull) {
    for (const HullFace *face = hull->faces; face < hull->faces + hull->face_count; face++)
        for (int k = 0; k < face->count; k++)
            hull->first_spokes[hull->corners[face->first + k]]++;
    for (int vertex = 0; vertex < hull->vertex_count; vertex++)
        hull->first_spokes[vertex + 1] += hull->first_spokes[vertex];
    for (int face = 0; face < hull->face_count; face++) {
        const int *corners = hull->corners + hull->faces[face].first, count = hull->faces[face].count;
        for (int k = 0; k < count; k++)
            hull->spokes[--hull->first_spokes[corners[k]]] = (Spoke){corners[(k + 1) % count], face};
    }
    find_starts(hull);
}

Hull *hull_of_polygon(const Vector *corners, int count) {
    Hull *hull = hull_create(count, count, 2 * count);
    for (int k = 0; k < count; k++) {
        const int next = (k + 1) % count, first = 2 * k;
        const Vector side = vector_subtract(corners[next], corners[k]);
        hull->vertices[k] = corners[k];
        hull->faces[k] = (HullFace){vector_unit(vector_cross(side, vector_along(2, 1))), first, 2};
        hull->corners[first] = k;
        hull->corners[first + 1] = next;
    }
    hull_connect(hull);
    return hull;
}

Hull *hull_of_box(Vector half, int dim) {
    if (dim == 2)
        return hull_of_polygon(
            (Vector[]){octant_corner(0, half), octant_corner(1, half), octant_corner(3, half), octant_corner(2, half)},
            4);
    Hull *hull = hull_create(8, 6, 24);
    for (int octant = 0; octant < 8; octant++)
        hull->vertices[octant] = octant_corner(octant, half);
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, side = face % 2;
        const int u = 1 << (axis + 2 - side) % 3, v = 1 << (axis + 1 + side) % 3, round[4] = {0, u, u | v, v};
        hull->faces[face] = (HullFace){vector_along(axis, 2 * side - 1), 4 * face, 4};
        for (int k = 0; k < 4; k++)
            hull->corners[4 * face + k] = side << axis | round[k];
    }
    hull_connect(hull);
    return hull;
}

void hull_enter(Hull *hull, const Frame *frame) {
    for (int vertex = 0; vertex < hull->vertex_count; vertex++)
        hull->vertices[vertex] = frame_inward(frame, vector_subtract(hull->vertices[vertex], frame->centre));
    for (int face = 0; face < hull->face_count; face++)
        hull->faces[face].normal = frame_inward(frame, hull->faces[face].normal);
    find_starts(hull);
}

int hull_furthest(const Hull *hull, Vector direction) {
    if (hull->vertex_count <= FEW_VERTICES)
        return furthest_of_all(hull, direction);
    int best = hull->starts[(direction.at[0] > 0) | (direction.at[1] > 0) << 1 | (direction.at[2] > 0) << 2];
    double most = vector_dot(hull->vertices[best], direction);
    for (int from = -1; from != best;) {
        from = best;
        for (int spoke = hull->first_spokes[from]; spoke < hull->first_spokes[from + 1]; spoke++) {
            const double height = vector_dot(hull->vertices[hull->spokes[spoke].to], direction);
            best = height > most ? hull->spokes[spoke].to : best;
            most = larger(height, most);
        }
    }
    return best;
}
