// The convex hull of points, by Qhull (Barber, Dobkin and Huhdanpaa, ACM Trans. Math. Softw. 22, 1996).
#include "rigid/collide/hull.h"

#include <stddef.h>

#ifdef SLURRY_QHULL

#include "core/memory.h"
#include "scene/mesh/facet.h"

#include <libqhull_r/qhull_ra.h>

// Points are scaled to a diagonal of 1. Files hold six or seven digits, so facets that lie within 2e-6 of one plane
// are merged (C), however wide that leaves them (Q12).
static const char COMMAND[] = "qhull C-2e-6 Q12 Pp";

static int count_corners(qhT *qh) {
    int count = 0;
    for (facetT *facet = qh->facet_list; facet->next; facet = facet->next)
        count += qh_setsize(qh, facet->vertices);
    return count;
}

// Qhull's own rule is clockwise or not by a setting of its build, so the area decides.
static void turn_anticlockwise(Hull *hull, const HullFace *face) {
    const Vector origin = hull_corner(hull, face, 0);
    double area = 0;
    for (int k = 2; k < face->count; k++)
        area += vector_dot(face->normal, vector_cross(vector_subtract(hull_corner(hull, face, k - 1), origin),
                                                      vector_subtract(hull_corner(hull, face, k), origin)));
    for (int *low = hull->corners + face->first, *high = low + face->count - 1; area < 0 && low < high; low++, high--) {
        const int swapped = *low;
        *low = *high, *high = swapped;
    }
}

static Hull *copy_hull(qhT *qh, const double (*points)[3]) {
    Hull *hull = hull_create(qh->num_vertices, qh->num_facets, count_corners(qh));
    int *indices = ALLOCATE(int, qh->vertex_id), vertex_count = 0, corner_count = 0;
    for (vertexT *vertex = qh->vertex_list; vertex->next; vertex = vertex->next) {
        indices[vertex->id] = vertex_count;
        hull->vertices[vertex_count++] = vector_from(points[qh_pointid(qh, vertex->point)]);
    }
    HullFace *face = hull->faces;
    for (facetT *facet = qh->facet_list; facet->next; facet = facet->next, face++) {
        setT *round = qh_facet3vertex(qh, facet);
        *face = (HullFace){vector_from(facet->normal), corner_count, qh_setsize(qh, round)};
        for (int k = 0; k < face->count; k++)
            hull->corners[corner_count++] = indices[SETelemt_(round, k, vertexT)->id];
        qh_settempfree(qh, &round);
        turn_anticlockwise(hull, face);
    }
    free(indices);
    hull_connect(hull);
    return hull;
}

static double *scale_points(const double (*points)[3], int count) {
    Bounds box = NOWHERE;
    for (int point = 0; point < count; point++)
        bounds_include(&box, vector_from(points[point]));
    double(*scaled)[3] = memory_allocate((size_t)count, sizeof *scaled);
    for (int point = 0; point < count; point++)
        vector_store(scaled[point],
                     vector_scale(1 / bounds_diagonal(box), vector_subtract(vector_from(points[point]), box.low)));
    return *scaled;
}

// Returns Qhull's status. What it would print is dropped.
static int wrap(const double (*points)[3], int count, Hull **hull) {
    char command[sizeof COMMAND], *messages = NULL;
    memcpy(command, COMMAND, sizeof command);
    size_t length = 0;
    FILE *log = open_memstream(&messages, &length);
    double *scaled = scale_points(points, count);
    qhT *qh = ALLOCATE(qhT, 1);
    qh_zero(qh, log);
    const int status = qh_new_qhull(qh, 3, count, scaled, False, command, NULL, log);
    *hull = status == qh_ERRnone ? copy_hull(qh, points) : NULL;
    int blocks = 0, bytes = 0;
    qh_freeqhull(qh, !qh_ALL);
    qh_memfreeshort(qh, &blocks, &bytes);
    if (log)
        fclose(log);
    free(messages);
    free(qh);
    free(scaled);
    return status;
}

Hull *hull_of_points(const double (*points)[3], int count, const char *key, Error *error) {
    Hull *hull = NULL;
    const int status = count < 4 ? qh_ERRsingular : wrap(points, count, &hull);
    if (status == qh_ERRmem)
        error_set(error, STATUS_RESOURCE, "out of memory for the hull of %s", key);
    else if (status != qh_ERRnone)
        error_at_key(error, key, "the mesh is flat or empty, or nearly so; a body needs a volume");
    return hull;
}

#else

Hull *hull_of_points(const double (*points)[3], int count, const char *key, Error *error) {
    (void)points, (void)count;
    error_at_key(error, key, "this build has no Qhull, which finds the hull of a mesh; see docs/building.md");
    return NULL;
}

#endif
