// Which of a mesh's closed parts are cavities in the others.
#pragma once

#include "scene/mesh/parts.h"
#include "scene/mesh/shells.h"

// Returns a flag for each part, for the caller to free. The shells are the parts' triangles.
bool *cavities_find(const Parts *parts, const Shells *shells);
