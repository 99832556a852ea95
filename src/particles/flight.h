// Particles that do not press on walls, but bounce, stick or leave the moment that they reach one. Local.
#pragma once

#include "core/simd.h"
#include "particles/population.h"

// With the last, which cases cannot name, particles lose their speed towards any surface, and nothing else.
typedef enum { AT_WALLS_BOUNCE, AT_WALLS_STICK, AT_WALLS_LEAVE, AT_WALLS_SLIDE } AtWalls;
// NULL past the last.
const char *at_walls_name(int index);

typedef struct Flight Flight;
struct Material;

// Before population_declare(), as it may add columns. `material` gives the restitution and friction of a bounce, and
// may be NULL for an elastic one. Particles with mass put their impulse on the surfaces, and those without slide along
// them.
Flight *flight_create(Population *population, AtWalls rule, const struct Material *material);
void flight_destroy(Flight *flight);
// Makes particles without mass take the rest of their step in the mirror of a surface instead, as a random walk must.
void flight_mirror(Flight *flight);

// Before a step moves the particles.
void flight_begin(Flight *flight);
// After it has, with no migration in between. Moves the obstacles to the end of the step, and follows each particle
// along the straight line from where it was, so that none passes through a solid, however thin or fast. One that is
// stuck is put back on its surface, with the surface's velocity. The cost is next to nothing far from surfaces.
void flight_end(Flight *flight, Step step);
// The same for one of the parts of a step. The loads are the means over the whole.
void flight_end_part(Flight *flight, Step step, Step whole);
// Tells it that a register of rows is moved this far by something else, between one step's flight and the next.
void flight_allow_for(Flight *flight, int64_t first, Wide distance);
// A kind puts no force on a particle that is stuck: its weight goes to its surface here.
// The column `stuck`, which is 0 for a particle that is free; NULL if none can stick.
const Column *flight_stuck(const Flight *flight);
