// The keys of the kind `springs`. Private to this folder, and local.
#pragma once

#include "particles/springs/air/air.h"
#include "scene/materials.h"

typedef struct {
    const char *material;
    SchemeSettings scheme;
    Pattern *sheet, *rope, *mesh;
    Pattern *pattern;           // the one of those that is given
    double stiffness[TIE_IDLE]; // by kind; NaN if there are no such springs
    double damping;
    Expression *velocity[3];
    // A group of pins is a shape and a motion, as an obstacle is. The shape of the first is NULL if it is not given.
    Obstacle pinned;
    Named pins;
    AirSettings air;
    bool collides_with_itself;
} ClothSettings;

static inline const ClothSettings *cloth_settings(const SetSettings *settings) {
    return settings->kind.own;
}

static inline const Material *cloth_material(const Population *population, int set) {
    return materials_find(population->source.scene, cloth_settings(population->sets[set].settings)->material, "",
                          &(Error){0});
}

// The kind's `create`.
bool cloth_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error);
