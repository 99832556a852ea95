// Obstacles from the text of a case.
#pragma once

#include "core/memory.h"
#include "scene/obstacles.h"
#include "scene/vector.h"

typedef struct {
    Arena arena;
    Scope *scope;
    Scene scene;
    Obstacles *obstacles;
} Stage;

// From -8 to 8 along each axis.
#define SQUARE "size: [16, 16], origin: [-8, -8], cells: [64, 64]"
#define CUBE "size: [16, 16, 16], origin: [-8, -8, -8], cells: [64, 64, 64]"

// Each text is what stands between the braces of its section. Any file is the unit cube, as OBJ.
Stage *stage_create(const char *domain, const char *obstacles);
// With further lines of the case, for its materials.
Stage *stage_with_sections(const char *domain, const char *obstacles, const char *sections);
// With one fixed obstacle.
Stage *stage_of_shape(const char *domain, const char *shape);
void stage_destroy(Stage *stage);

Nearest stage_nearest(const Stage *stage, Vector point);
void stage_move(Stage *stage, double time);

// Scattered over [-reach, reach) along each axis.
Vector scattered_point(int dim, int index, double reach);
void check_vector(const double found[3], Vector expected, double tolerance);
