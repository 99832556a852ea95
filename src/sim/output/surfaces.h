// The obstacles as ParaView shows them: a series of surfaces for each, of which one that stands still needs only one.
#pragma once

#include "io/output/snapshot.h"
#include "scene/scene.h"

// Collective. Writes those that the folder lacks at a snapshot's moment. A motion that fails is left to the model.
bool surfaces_write(const Scene *scene, const Model *fluid, Team *team, const Snapshot *moment, Error *error);
