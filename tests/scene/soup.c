#include "scene/soup.h"

#include "core/memory.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void soup_add(Soup *soup, Facet facet) {
    soup->at = memory_reserve(soup->at, &soup->capacity, soup->count + 1, sizeof facet);
    soup->at[soup->count++] = facet;
}

static Vector face_point(Bounds box, int face, double u, double v) {
    Vector point;
    for (int k = 0; k < 3; k++) {
        const int axis = (face / 2 + k) % 3;
        const double fraction = k == 0 ? face % 2 : k == 1 ? u : v;
        point.at[axis] = (1 - fraction) * box.low.at[axis] + fraction * box.high.at[axis];
    }
    return point;
}

void soup_add_face(Soup *soup, Bounds box, int face, int cuts) {
    const double n = cuts;
    for (int i = 0; i < cuts; i++)
        for (int j = 0; j < cuts; j++) {
            const Vector first = face_point(box, face, i / n, j / n),
                         last = face_point(box, face, (i + 1) / n, (j + 1) / n);
            soup_add(soup, (Facet){{first, face_point(box, face, (i + 1) / n, j / n), last}});
            soup_add(soup, (Facet){{first, last, face_point(box, face, i / n, (j + 1) / n)}});
            if (face % 2 == 0)
                soup_flip(soup, soup->count - 2, 2);
        }
}

void soup_add_box(Soup *soup, Bounds box, int cuts) {
    for (int face = 0; face < 6; face++)
        soup_add_face(soup, box, face, cuts);
}

void soup_add_sphere(Soup *soup, Vector centre, double radius, int cuts) {
    const size_t first = soup->count;
    soup_add_box(soup, (Bounds){{{-1, -1, -1}}, {{1, 1, 1}}}, cuts);
    for (size_t i = first; i < soup->count; i++)
        for (int k = 0; k < 3; k++)
            soup->at[i].at[k] = vector_step(centre, radius, vector_direction(soup->at[i].at[k]));
}

void soup_flip(Soup *soup, size_t first, size_t count) {
    for (Facet *facet = soup->at + first; facet < soup->at + first + count; facet++)
        *facet = (Facet){{facet->at[1], facet->at[0], facet->at[2]}};
}

Buffer soup_as_binary(Soup *soup) {
    const uint32_t count = (uint32_t)soup->count;
    Buffer file = {.length = 84 + 50 * soup->count};
    file.bytes = ALLOCATE(char, file.length + 100); // room for a test's padding
    snprintf(file.bytes, 81, "%-80s", "solid though binary");
    memcpy(file.bytes + 80, &count, sizeof count);
    for (size_t i = 0; i < soup->count; i++)
        for (size_t n = 0; n < 9; n++)
            memcpy(file.bytes + 96 + 50 * i + 4 * n, &(float){(float)soup->at[i].at[n / 3].at[n % 3]}, sizeof(float));
    free(soup->at);
    *soup = (Soup){0};
    return file;
}

Buffer soup_as_text(Soup *soup) {
    Buffer file = {0};
    buffer_print(&file, "solid part\n");
    for (const Facet *facet = soup->at; facet < soup->at + soup->count; facet++) {
        buffer_print(&file, "facet normal 0 0 0\n outer loop\n");
        for (int k = 0; k < 3; k++)
            buffer_print(&file, "  vertex %.17g %.17g %.17g\n", facet->at[k].at[0], facet->at[k].at[1],
                         facet->at[k].at[2]);
        buffer_print(&file, " endloop\nendfacet\n");
    }
    buffer_print(&file, "endsolid part\n");
    free(soup->at);
    *soup = (Soup){0};
    return file;
}

Mesh *mesh_of(const char *name, Buffer file, const MeshSettings *settings) {
    Error error = {0};
    Mesh *mesh = mesh_create(name, file.bytes, file.length, settings, &error);
    CHECK(mesh, "%s", error.message);
    free(file.bytes);
    return mesh;
}

void check_refused(const char *name, Buffer file, const MeshSettings *settings, const char *words) {
    Error error = {0};
    CHECK(!mesh_create(name, file.bytes, file.length, settings, &error), "accepted; expected: %s", words);
    CHECK_ERROR(&error, STATUS_INPUT, name);
    CHECK_ERROR(&error, STATUS_INPUT, words);
    free(file.bytes);
}

double box_distance(Bounds box, Vector point) {
    Vector outside;
    double deepest = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double gap = fmax(box.low.at[axis] - point.at[axis], point.at[axis] - box.high.at[axis]);
        outside.at[axis] = fmax(gap, 0);
        deepest = fmax(deepest, gap);
    }
    return vector_length(outside) + fmin(deepest, 0);
}

static void check_point(const Mesh *mesh, Vector point, double (*exact)(Vector point), double tolerance) {
    Vector normal;
    const double distance = mesh_distance(mesh, point.at, normal.at), expected = exact(point);
    const Text place = text_point(point.at, 3);
    CHECK(fabs(distance - expected) <= tolerance, "at %s the distance is %.9g, not %.9g", place.text, distance,
          expected);
    CHECK_NEAR(vector_length(normal), 1, 1e-9);
    CHECK(fabs(exact(vector_step(point, -distance, normal))) <= tolerance, "at %s the normal is astray", place.text);
    if (fabs(expected) < 10 * tolerance)
        return;
    bool inside;
    CHECK(!mesh_is_clear(mesh, point.at, fabs(expected) + 2 * tolerance, &inside), "%s is too clear", place.text);
    CHECK(mesh_is_clear(mesh, point.at, fabs(expected) - 2 * tolerance, &inside), "%s is not clear", place.text);
    CHECK(inside == (expected < 0), "%s is on the wrong side", place.text);
}

void check_mesh(Mesh *mesh, Bounds region, double (*exact)(Vector point), double tolerance) {
    for (int64_t n = 0; n < 3000; n++) {
        Vector point;
        for (int axis = 0; axis < 3; axis++) {
            const double at = vector_between(region.low, region.high, 0.5 + 0.7 * scramble(3 * n + axis)).at[axis];
            point.at[axis] = n % 2 ? at : round(4 * at) / 4;
        }
        check_point(mesh, point, exact, tolerance);
    }
    mesh_destroy(mesh);
}
