#include "rigid/collide/obstacles/catalogue.h"

#include "core/memory.h"
#include "scene/shapes/kind.h"

#include <stdint.h>
#include <stdlib.h>

void catalogue_add(Catalogue *catalogue, const Shape *shape, const Space *space) {
    for (int part = 0; shape->kind->is_group && part < shape->group.parts.count; part++)
        catalogue_add(catalogue, group_part(&shape->group, part), space);
    Shape finite = *shape;
    if (shape->kind == &CYLINDER_KIND && isinf(shape->revolved.length))
        finite.revolved.length = 4 * space->size;
    Convex convex;
    if (shape->kind == &MESH_KIND || !convex_create(&convex, &finite, "", space->dim, &(Error){0}))
        return;
    catalogue->parts = memory_reserve(catalogue->parts, &catalogue->capacity, catalogue->count + 1, sizeof(ConvexPart));
    catalogue->parts[catalogue->count++] = (ConvexPart){shape, convex, frame_create(convex.centre, convex.principal)};
}

static int compare_shapes(const void *first, const void *second) {
    const uintptr_t a = (uintptr_t)((const ConvexPart *)first)->shape,
                    b = (uintptr_t)((const ConvexPart *)second)->shape;
    return (a > b) - (a < b);
}

void catalogue_sort(Catalogue *catalogue) {
    if (catalogue->count)
        qsort(catalogue->parts, catalogue->count, sizeof(ConvexPart), compare_shapes);
}

void catalogue_destroy(Catalogue *catalogue) {
    for (size_t i = 0; i < catalogue->count; i++)
        convex_destroy(&catalogue->parts[i].convex);
    free(catalogue->parts);
}

const ConvexPart *catalogue_find(const Catalogue *catalogue, const Shape *shape) {
    ConvexPart wanted;
    wanted.shape = shape;
    return bsearch(&wanted, catalogue->parts, catalogue->count, sizeof(ConvexPart), compare_shapes);
}
