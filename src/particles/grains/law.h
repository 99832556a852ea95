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

// Between two materials.
typedef struct {
    real stiffness;  // k; for Hertz's spheres, 2 E
    real shear;      // the sliding spring's stiffness over k
    real root_shear; // and so its dashpot's strength over the normal one's
    real damping;    // c
    real friction, rolling_friction;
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

enum { CONTACT_BATCH = 64 };

// Contacts between a first body and a second, which for a surface has no size, spin or inverse mass. D is a diameter.
typedef struct {
    int count;
    _Alignas(SIMD_BYTES) Quad apart[CONTACT_BATCH]; // first position - second; D1 + D2
    Quad closing[CONTACT_BATCH];                    // first velocity - second; the sum of the inverse masses
    Quad spinning[CONTACT_BATCH];                   // D1 spin1 + D2 spin2; D1 D2, or D1^2 at a surface
    Quad turning[CONTACT_BATCH];                    // first spin - second
    // The springs' stretch, in and out. It counts only if the first's last entry is the stamp.
    Quad sliding[CONTACT_BATCH], rolling[CONTACT_BATCH];

    Quad force[CONTACT_BATCH];  // on the first; the second gets the opposite
    Quad torque[CONTACT_BATCH]; // on each, over its diameter
    Quad couple[CONTACT_BATCH]; // of rolling; on the first, and the second gets the opposite

    struct {
        real stiffness[CONTACT_BATCH], shear[CONTACT_BATCH], root_shear[CONTACT_BATCH], damping[CONTACT_BATCH];
        real friction[CONTACT_BATCH], rolling_friction[CONTACT_BATCH];
    } laws;
    bool is_linear, rolls;
    real dt, stamp; // the springs of those that touch get the next stamp
    Wide pace;      // the highest frequency so far, raised for damping
} Contacts;

static inline void contacts_set_law(Contacts *contacts, int index, const Law *law) {
    contacts->laws.stiffness[index] = law->stiffness;
    contacts->laws.shear[index] = law->shear;
    contacts->laws.root_shear[index] = law->root_shear;
    contacts->laws.damping[index] = law->damping;
    contacts->laws.friction[index] = law->friction;
    contacts->laws.rolling_friction[index] = law->rolling_friction;
}

void contacts_resolve(Contacts *contacts);
