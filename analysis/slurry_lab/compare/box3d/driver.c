// Steps a scene in Box3D without sleep, and otherwise at its defaults. Prints the seconds of a step.
//
// The arguments are those that main lists. BODIES is a file of COUNT of Body, and STATES gets as many of State.
#include <box3d/box3d.h>
#include <stdio.h>
#include <stdlib.h>

// A box if it has no radius, and otherwise a sphere or a capsule along z. Quaternions end with w.
typedef struct {
    b3Vec3 half;
    float radius, fixed;
    b3Vec3 position;
    b3Quat orientation;
} Body;

typedef struct {
    b3Vec3 position;
    b3Quat orientation;
    b3Vec3 velocity, spin;
} State;

static b3BodyId add_body(b3WorldId world, const b3ShapeDef *material, Body body) {
    b3BodyDef definition = b3DefaultBodyDef();
    definition.type = body.fixed ? b3_staticBody : b3_dynamicBody;
    definition.position = body.position;
    definition.rotation = body.orientation;
    b3BodyId id = b3CreateBody(world, &definition);
    if (body.radius == 0) {
        b3BoxHull box = b3MakeBoxHull(body.half.x, body.half.y, body.half.z);
        b3CreateHullShape(id, material, &box.base);
    } else if (body.half.z == 0) {
        b3CreateSphereShape(id, material, &(b3Sphere){.radius = body.radius});
    } else {
        b3CreateCapsuleShape(id, material, &(b3Capsule){b3Neg(body.half), body.half, body.radius});
    }
    return id;
}

// As in Box3D's own benchmark, the first step is left out: it makes all the contacts.
static double time_steps(b3WorldId world, int steps, int substeps, float dt) {
    b3World_Step(world, dt, substeps);
    uint64_t start = b3GetTicks();
    for (int step = 1; step < steps; step++)
        b3World_Step(world, dt, substeps);
    return 1e-3 * b3GetMilliseconds(start) / (steps - 1);
}

static bool write_states(const char *path, const b3BodyId *ids, int count) {
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    for (int i = 0; i < count; i++) {
        State state = {b3Body_GetPosition(ids[i]), b3Body_GetRotation(ids[i]), b3Body_GetLinearVelocity(ids[i]),
                       b3Body_GetAngularVelocity(ids[i])};
        fwrite(&state, sizeof state, 1, file);
    }
    return fclose(file) == 0;
}

int main(int argc, char **argv) {
    enum { BODIES = 1, STATES, COUNT, WORKERS, STEPS, SUBSTEPS, DT, GRAVITY, DENSITY, FRICTION, WORDS };
    if (argc != WORDS)
        return EXIT_FAILURE;
    b3WorldDef definition = b3DefaultWorldDef();
    definition.gravity = (b3Vec3){0, 0, -strtof(argv[GRAVITY], NULL)};
    definition.enableSleep = false;
    definition.workerCount = (uint32_t)atoi(argv[WORKERS]);
    b3WorldId world = b3CreateWorld(&definition);
    b3ShapeDef material = b3DefaultShapeDef();
    material.density = strtof(argv[DENSITY], NULL);
    material.baseMaterial.friction = strtof(argv[FRICTION], NULL);

    int count = atoi(argv[COUNT]);
    b3BodyId *ids = calloc((size_t)count, sizeof *ids);
    FILE *file = fopen(argv[BODIES], "rb");
    if (!ids || !file)
        return EXIT_FAILURE;
    for (int i = 0; i < count; i++) {
        Body body;
        if (fread(&body, sizeof body, 1, file) != 1)
            return EXIT_FAILURE;
        ids[i] = add_body(world, &material, body);
    }
    fclose(file);

    printf("%.9g\n", time_steps(world, atoi(argv[STEPS]), atoi(argv[SUBSTEPS]), strtof(argv[DT], NULL)));
    bool written = write_states(argv[STATES], ids, count);
    b3DestroyWorld(world);
    free(ids);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
