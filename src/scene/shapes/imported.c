// Meshes and terrain from files.
#include "scene/mesh/mesh.h"
#include "scene/mesh/terrain.h"
#include "scene/shapes/kind.h"

#include "core/text.h"

#include <string.h>

const Option MESH_OPTIONS[] = {
    MESH_FILE_OPTIONS(Shape, imported.file, imported.scale, imported.rotation, imported.offset),
    {"thickness", OPTION_NUMBER, offsetof(Shape, imported.thickness), .range = ABOVE(0), .unit = "length",
     .help = "Makes a sheet of each open part, which is otherwise refused."},
    {0},
};

const Option HEIGHTFIELD_OPTIONS[] = {
    {"file", OPTION_FILE, offsetof(Shape, imported.file), .required = true, .help = "An ESRI ASCII grid."},
    {"scale", OPTION_VECTOR, offsetof(Shape, imported.scale), "1", .may_be_uniform = true, .range = ABOVE(0),
     .help = "What its map coordinates and heights are multiplied by."},
    {"offset", OPTION_VECTOR, offsetof(Shape, imported.offset), "0", .unit = "length",
     .help = "Where the map's origin goes."},
    {0},
};

static bool blame_file(const char *key, const Error *cause, Error *error) {
    error_at_key(error, text_format("%s.file", key).text, "%s", cause->message);
    error->status = cause->status;
    return false;
}

static bool prepare_mesh(Shape *shape, const char *key, int dim, Error *error) {
    Imported *imported = &shape->imported;
    if (dim == 2)
        return error_at_key(error, key, "a mesh bounds a volume, so it needs a 3D case");
    MeshSettings settings = {.thickness = isnan(imported->thickness) ? 0 : imported->thickness,
                             .may_be_open = imported->may_be_open};
    for (int axis = 0; axis < 3; axis++) {
        settings.scale[axis] = imported->scale.at[axis];
        settings.rotation[axis] = imported->rotation.at[axis];
        settings.offset[axis] = imported->offset.at[axis];
        if (settings.scale[axis] == 0)
            return error_at_key(error, text_format("%s.scale", key).text, "must not be 0");
    }
    Error cause = {0};
    imported->mesh = mesh_create(imported->file.path, imported->file.bytes, imported->file.length, &settings, &cause);
    if (!imported->mesh)
        return blame_file(key, &cause, error);
    shape->bounds = mesh_bounds(imported->mesh);
    shape->centre = bounds_centre(shape->bounds, (Vector){0});
    return true;
}

static bool prepare_terrain(Shape *shape, const char *key, int dim, Error *error) {
    Imported *imported = &shape->imported;
    TerrainSettings settings = {dim};
    memcpy(settings.scale, imported->scale.at, sizeof settings.scale);
    memcpy(settings.offset, imported->offset.at, sizeof settings.offset);
    Error cause = {0};
    imported->terrain =
        terrain_create(imported->file.path, imported->file.bytes, imported->file.length, &settings, &cause);
    if (!imported->terrain)
        return blame_file(key, &cause, error);
    const Bounds map = terrain_bounds(imported->terrain);
    shape->centre = bounds_centre(map, (Vector){0});
    shape->bounds = EVERYWHERE;
    shape->bounds.high.at[dim - 1] = map.high.at[dim - 1];
    return true;
}

static Sample sample(const Shape *shape, const Space *space, Vector point, double reach) {
    (void)space;
    const Mesh *mesh = shape->imported.mesh;
    const Terrain *terrain = shape->imported.terrain;
    if (isfinite(reach)) {
        bool inside = false;
        const bool is_clear =
            mesh ? mesh_is_clear(mesh, point.at, reach, &inside) : terrain_is_clear(terrain, point.at, reach, &inside);
        return (Sample){!is_clear ? 0 : inside ? -reach : reach};
    }
    Vector normal;
    const double distance =
        mesh ? mesh_distance(mesh, point.at, normal.at) : terrain_distance(terrain, point.at, normal.at);
    return (Sample){distance, normal};
}

static void destroy(Shape *shape) {
    mesh_destroy(shape->imported.mesh);
    terrain_destroy(shape->imported.terrain);
}

const ShapeKind MESH_KIND = {prepare_mesh, sample, .destroy = destroy, .has_unlisted_facets = true};
const ShapeKind HEIGHTFIELD_KIND = {prepare_terrain, sample, .destroy = destroy};
