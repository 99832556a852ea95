// Snow (Stomakhin et al. 2013): a corotated solid whose principal stretches stay between 1 - critical_compression and
// 1 + critical_stretch. What goes beyond is plastic, and changes the plastic volume ratio Jp. Both of Lame's constants
// grow by exp(hardening (1 - Jp)), so packed snow is stiff and torn snow is weak. The memory is ln Jp.
#include "mpm/materials/corotated.h"

enum { LEAST_STRAIN, MOST_STRAIN, HARDENING };

KERNEL void clamp(const real constants[], Matter *restrict matter, Principal *restrict principal) {
    Wide excess[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const Wide trial = principal->strain[axis];
        principal->strain[axis] = law_at_most(law_at_least(trial, constants[LEAST_STRAIN]), constants[MOST_STRAIN]);
        excess[axis] = trial - principal->strain[axis];
        principal->has_yielded |= excess[axis] != 0;
    }
    if (!wide_bits(principal->has_yielded))
        return;
    Wide flow[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        flow[axis] = wide_log1p(excess[axis] / (1 + principal->strain[axis])) / 2;
    matter->memory += flow[0] + flow[1] + flow[2];
    matter->plastic_strain += wide_sqrt((real)(2. / 3) * wide_dot(flow, flow));
}

static void answer(const Response *response, Matter lanes[], Principal principals[], int count) {
    Wide stiffening[PRINCIPAL_BATCH] = {0};
    for (int i = 0; i < count; i++)
        clamp(response->constants, &lanes[i], &principals[i]);
    for (int i = 0; i < count; i++)
        stiffening[i] = -response->constants[HARDENING] * wide_expm1(lanes[i].memory);
    for (int i = 0; i < count; i++) // wide_exp() would pass over a NaN
        stiffening[i] = wide_select(stiffening[i] < (real)INFINITY, wide_exp(stiffening[i]), stiffening[i]);
    corotated_answer(response, stiffening, lanes, principals, count);
}

void snow_prepare(const Material *material, Response *response) {
    response->respond = principal_respond;
    response->answer = answer;
    response->constants[LEAST_STRAIN] = (real)(material->critical_compression * (material->critical_compression - 2));
    response->constants[MOST_STRAIN] = (real)(material->critical_stretch * (material->critical_stretch + 2));
    response->constants[HARDENING] = (real)material->hardening;
}
