#include "mpm/materials/laws.h"

static Prepare *const LAWS[MATERIAL_MODEL_COUNT] = {
    [MATERIAL_NEO_HOOKEAN] = neo_hookean_prepare,
};

Response response_create(const Material *material, int dim) {
    Response response = {.dim = dim, .density = (real)material->density};
    LAWS[material->model](material, &response);
    return response;
}
