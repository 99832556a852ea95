#include "io/input/triangles.h"

#include "core/memory.h"
#include "core/random.h"
#include "io/input/plain_mesh.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void triangles_free(Triangles *triangles) {
    free(triangles->vertices);
    free(triangles->corners);
    *triangles = (Triangles){0};
}

int32_t triangles_add_vertex(Triangles *triangles, const double vertex[3]) {
    triangles->vertices = memory_reserve(triangles->vertices, &triangles->vertex_capacity,
                                         (size_t)triangles->vertex_count + 1, sizeof *triangles->vertices);
    memcpy(triangles->vertices[triangles->vertex_count], vertex, sizeof *triangles->vertices);
    return triangles->vertex_count++;
}

void triangles_add(Triangles *triangles, int32_t a, int32_t b, int32_t c) {
    if (a == b || b == c || c == a)
        return;
    triangles->corners = memory_reserve(triangles->corners, &triangles->capacity, (size_t)triangles->count + 1,
                                        sizeof *triangles->corners);
    memcpy(triangles->corners[triangles->count++], (int32_t[3]){a, b, c}, sizeof *triangles->corners);
}

#ifdef SLURRY_ASSIMP

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

// A hash table of the vertices so far, several times as quick as Assimp's own step that joins them.
typedef struct {
    int32_t *slots; // 1 + a vertex, or 0
    size_t size;
    Triangles *triangles;
} Joiner;

static int32_t join_vertex(const Joiner *joiner, const double vertex[3]) {
    uint64_t bits[3];
    memcpy(bits, vertex, sizeof bits);
    size_t slot = random_mix(bits[0] + random_mix(bits[1] + random_mix(bits[2]))) % joiner->size;
    for (; joiner->slots[slot]; slot = (slot + 1) % joiner->size) {
        const double *known = joiner->triangles->vertices[joiner->slots[slot] - 1];
        if (known[0] == vertex[0] && known[1] == vertex[1] && known[2] == vertex[2])
            return joiner->slots[slot] - 1;
    }
    joiner->slots[slot] = 1 + triangles_add_vertex(joiner->triangles, vertex);
    return joiner->slots[slot] - 1;
}

static bool take_faces(const struct aiMesh *mesh, const double origin[3], const Joiner *joiner, Error *error) {
    for (unsigned face = 0; face < mesh->mNumFaces; face++) {
        if (mesh->mFaces[face].mNumIndices != 3)
            continue;
        int32_t corners[3];
        for (int k = 0; k < 3; k++) {
            const struct aiVector3D at = mesh->mVertices[mesh->mFaces[face].mIndices[k]];
            const double vertex[3] = {origin[0] + at.x, origin[1] + at.y, origin[2] + at.z};
            if (!isfinite(vertex[0] + vertex[1] + vertex[2]))
                return error_set(error, STATUS_INPUT, "triangle %u has a vertex that is not finite", face + 1);
            corners[k] = join_vertex(joiner, vertex);
        }
        triangles_add(joiner->triangles, corners[0], corners[1], corners[2]);
    }
    return true;
}

static bool import(const PlainMesh *plain, Triangles *triangles, Error *error) {
    const struct aiScene *scene = aiImportFileFromMemory(plain->contents.bytes, (unsigned)plain->contents.length,
                                                         aiProcess_Triangulate, plain->format);
    if (!scene)
        return error_set(error, STATUS_INPUT, "Assimp cannot read it: %s", aiGetErrorString());
    Joiner joiner = {.size = 1, .triangles = triangles};
    for (unsigned m = 0; m < scene->mNumMeshes; m++)
        joiner.size += (size_t)scene->mMeshes[m]->mNumVertices * 5 / 4;
    joiner.slots = ALLOCATE(int32_t, joiner.size);
    bool is_read = true;
    for (unsigned m = 0; m < scene->mNumMeshes && is_read; m++)
        is_read = take_faces(scene->mMeshes[m], plain->origin, &joiner, error);
    free(joiner.slots);
    aiReleaseImport(scene);
    return is_read;
}

#else

static bool import(const PlainMesh *plain, Triangles *triangles, Error *error) {
    (void)plain, (void)triangles;
    return error_set(error, STATUS_INPUT, "this build of Slurry reads no mesh: install Assimp and build again");
}

#endif

// Most of it is Assimp's, which nothing could stop once it had begun.
double triangles_memory_to_read(const char *name, const char *bytes, size_t length) {
    static const double PER_BYTE[] = {[MESH_OBJ] = 8, [MESH_TEXT_STL] = 2.5, [MESH_BINARY_STL] = 4.5};
    return PER_BYTE[plain_mesh_form(name, bytes, length)] * (double)length;
}

bool triangles_read(const char *name, const char *bytes, size_t length, Triangles *triangles, Error *error) {
    PlainMesh plain;
    *triangles = (Triangles){0};
    const bool is_read = plain_mesh_make(name, bytes, length, &plain, error) && import(&plain, triangles, error);
    free(plain.contents.bytes);
    if (!is_read)
        triangles_free(triangles);
    return is_read || error_prefix(error, "%s: ", name);
}
