// The force between two grains, or a grain and a surface: a spring and a dashpot along the normal that never pull, and
// a spring with a memory, a dashpot and a slider for sliding, and again for rolling (Cundall and Strack 1979; Tsuji,
// Tanaka and Ishida 1992; Ai et al. 2011). For an overlap d and a reduced mass m and radius R,
//
//     Hooke:  k = constant,          F = k d + c sqrt(k m) d'
//     Hertz:  k = 2 E sqrt(R d),     F = 2/3 k d + c sqrt(k m) d'
//
// With either, the restitution depends on c alone.
#pragma once

#include "core/simd.h"
#include "scene/materials.h"

enum { CONTACT_HERTZ, CONTACT_HOOKE };

// Less would need a dashpot so strong that the step vanishes.
static const double LEAST_RESTITUTION = 0.01;

// The terms of the law between two materials.
enum {
    LAW_STIFFNESS,  // k; for Hertz's spheres, 2 E
    LAW_ROOT_SHEAR, // the root of the sliding spring's stiffness over k, and so its dashpot over the normal one
    LAW_DAMPING,    // c
    LAW_FRICTION,
    LAW_ROLLING_FRICTION,
    LAW_TERMS = 8
};

typedef struct {
    real terms[LAW_TERMS];
} Law;

typedef struct {
    int contact, dim;
    double diameter; // a typical one, for a Hooke stiffness that follows from a modulus
} LawForm;

// Hertz's contact between discs is linear too.
static inline bool law_is_linear(LawForm form) {
    return form.contact == CONTACT_HOOKE || form.dim == 2;
}

Law law_create(LawForm form, const Material *material, Pairing pairing);

// How many steps a second the collision of two equal grains needs; under Hertz's law, at unit speed.
double law_collision_rate(LawForm form, const Law *law, double mass, double diameter);
// The same for a contact of this Contacts.pace.
double law_rate_at_pace(double pace);

// How a grain moves.
typedef union {
    Oct all;
    struct {
        Quad velocity; // then 1 / mass, or 0 if it is fixed
        Quad rim;      // spin * diameter; then the index of its set
    };
} Stride;

typedef union {
    Oct all;
    struct {
        Quad force, torque; // the latter over the grain's diameter
    };
} Load;

enum { CONTACT_BATCH = 64 };

// Contacts between a first body and a second, which for a surface has no size, spin or inverse mass.
typedef struct {
    _Alignas(SIMD_BYTES) Quad apart[CONTACT_BATCH]; // first position - second; the sum of the diameters
    // First velocity - second; the sum of the inverse masses; that of the rims; the index of the law.
    Stride closing[CONTACT_BATCH];
    real product[CONTACT_BATCH]; // of the diameters, or the first's square at a surface; Hooke's law needs none
    Quad turning[CONTACT_BATCH]; // first spin - second
    // The springs' stretch, in and out. It counts only if the first's last entry is the stamp.
    Quad sliding[CONTACT_BATCH], rolling[CONTACT_BATCH];

    Load load[CONTACT_BATCH];   // on the first; the second gets the opposite force and the same torque
    Quad couple[CONTACT_BATCH]; // of rolling; on the first, and the second gets the opposite

    Wide pace; // the highest frequency so far, raised for damping; only if the law is not linear
    int count;
    const Law *laws;
    bool is_linear, rolls;
    real dt, stamp; // the springs of those that touch get the next stamp
    real lead;      // how long the bodies move on before they are looked at
} Contacts;

void contacts_resolve(Contacts *contacts);
