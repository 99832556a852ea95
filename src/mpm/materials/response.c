#include "mpm/materials/laws.h"

static Prepare *const LAWS[MATERIAL_MODEL_COUNT] = {
    [MATERIAL_NEO_HOOKEAN] = neo_hookean_prepare,
    [MATERIAL_COROTATED] = corotated_prepare,
    [MATERIAL_VON_MISES] = von_mises_prepare,
    [MATERIAL_DRUCKER_PRAGER] = drucker_prager_prepare,
    [MATERIAL_SNOW] = snow_prepare,
    [MATERIAL_LIQUID] = weak_liquid_prepare,
};

Response response_create(const Material *material, int dim) {
    const bool is_liquid = material->model == MATERIAL_LIQUID;
    const double nu = material->poisson_ratio, mu = is_liquid ? 0 : material->youngs_modulus / (2 * (1 + nu));
    const double lambda = is_liquid ? material->bulk_modulus : 2 * mu * nu / (1 - 2 * nu);
    Response response = {.dim = dim,
                         .density = (real)material->density,
                         .modulus = (real)(lambda + 2 * mu),
                         .mu = (real)mu,
                         .lambda = (real)lambda};
    LAWS[material->model](material, &response);
    return response;
}
