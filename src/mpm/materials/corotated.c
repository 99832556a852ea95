#include "mpm/materials/corotated.h"

// The fastest wave runs along the largest stretch, with the modulus 2 mu s^2 + lambda J^2.
KERNEL void load(const Response *response, Wide stiffening, const Wide extension[3], Matter *restrict matter,
                 Principal *restrict principal) {
    const Wide mu = response->mu * stiffening, lambda = response->lambda * stiffening;
    const Wide in_plane = extension[0] + extension[1] + extension[0] * extension[1];
    const Wide swelling = in_plane + extension[2] + in_plane * extension[2], volume = 1 + swelling;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        principal->stress[axis] = 2 * mu * (1 + extension[axis]) * extension[axis] + lambda * volume * swelling;
    const Wide largest = wide_max(wide_max(principal->strain[0], principal->strain[1]), principal->strain[2]);
    matter->energy = mu * wide_dot(extension, extension) + lambda / 2 * swelling * swelling;
    matter->modulus = law_at_least(2 * mu * (1 + largest) + lambda * volume * volume, response->modulus);
}

void corotated_answer(const Response *response, const Wide stiffening[], Matter lanes[], Principal principals[],
                      int count) {
    Wide extensions[PRINCIPAL_BATCH][3]; // s - 1
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++) {
            const Wide strain = principals[i].strain[axis];
            extensions[i][axis] = strain / (1 + wide_sqrt(law_at_least(1 + strain, 0)));
        }
    for (int i = 0; i < count; i++)
        load(response, stiffening[i], extensions[i], &lanes[i], &principals[i]);
}

static void answer(const Response *response, Matter lanes[], Principal principals[], int count) {
    Wide ones[PRINCIPAL_BATCH];
    for (int i = 0; i < PRINCIPAL_BATCH; i++)
        ones[i] = wide_fill(1);
    corotated_answer(response, ones, lanes, principals, count);
}

void corotated_prepare(const Material *material, Response *response) {
    (void)material;
    response->respond = principal_respond;
    response->answer = answer;
}
