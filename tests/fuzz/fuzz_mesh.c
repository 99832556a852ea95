// A mesh, as STL and as OBJ. What Slurry lets pass goes on to Assimp, which must cope with it.
#include "fuzz.h"

#include "io/input/triangles.h"

static void read_as(const char *name, const uint8_t *bytes, size_t length) {
    Triangles triangles;
    Error error = {0};
    if (judge(triangles_read(name, (const char *)bytes, length, &triangles, &error), &error))
        for (int32_t i = 0; i < triangles.count; i++)
            for (int k = 0; k < 3; k++)
                require(triangles.corners[i][k] >= 0 && triangles.corners[i][k] < triangles.vertex_count,
                        "every corner is a vertex");
    triangles_free(&triangles);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    read_as("mesh.stl", bytes, length);
    read_as("mesh.obj", bytes, length);
    return 0;
}
