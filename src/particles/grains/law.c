// The coefficients of the contact law, and the step that it needs.
#include "particles/grains/law.h"

#include <math.h>

// Without damping. This keeps restitution within 1%, and a dense bed well inside its stability limit.
static const double STEPS_PER_COLLISION = 15;
// In Hertz's theory a collision lasts 2.868 (m^2 / (R E^2 v))^(1/5), which is 4.03 over its highest frequency.
static const double HERTZ_DURATION = 2.868, HERTZ_PHASE = 4.03;
// Keeps 0 * friction a number on a sticky surface.
static const double LARGEST_FRICTION = 1e6;

static double acceleration(bool is_linear, double damping, double overlap, double speed) {
    const double depth = fmax(overlap, 0), stiffness = is_linear ? 1 : 1.5 * sqrt(depth);
    return -fmax((is_linear ? depth : depth * sqrt(depth)) + damping * sqrt(stiffness) * speed, 0);
}

// Of a collision in units where the mass, the speed and the elastic force at unit overlap are 1, by the midpoint rule.
static double restitution_of(bool is_linear, double damping) {
    const double dt = 4e-3 / (1 + damping);
    double overlap = 0, speed = 1;
    for (double pull = -1; speed > 0 || pull < 0;) {
        const double middle_speed = speed + dt / 2 * acceleration(is_linear, damping, overlap, speed);
        pull =
            overlap + dt / 2 * speed > 0 ? acceleration(is_linear, damping, overlap + dt / 2 * speed, middle_speed) : 0;
        overlap += dt * middle_speed;
        speed += dt * pull;
    }
    return -speed;
}

// The usual closed forms let the dashpot pull, and so miss a restitution of 0.3 by a third once it may not.
static double damping_for(bool is_linear, double restitution) {
    double low = 0, high = 2 * sqrt(1 / restitution - 1);
    while (high - low > 2e-5)
        *(restitution_of(is_linear, (low + high) / 2) > restitution ? &low : &high) = (low + high) / 2;
    return (low + high) / 2;
}

static double normal_compliance(const Material *material) {
    return (1 - material->poisson_ratio * material->poisson_ratio) / material->youngs_modulus;
}

static double shear_compliance(const Material *material) {
    return 2 * (2 - material->poisson_ratio) * (1 + material->poisson_ratio) / material->youngs_modulus;
}

// A material's part of 1 / k. Hooke's spring is by default as stiff as Hertz's at an overlap of 1%.
static double compliance(LawForm form, const Material *material) {
    if (form.contact == CONTACT_HOOKE && !isnan(material->stiffness))
        return 1 / (2 * material->stiffness);
    const double stiffness_over_modulus = form.dim == 2                   ? M_PI / 4
                                          : form.contact == CONTACT_HOOKE ? form.diameter / 15
                                                                          : 2;
    return normal_compliance(material) / stiffness_over_modulus;
}

Law law_create(LawForm form, const Material *material, Pairing pairing) {
    const Material *other = &pairing.other;
    const double shear = form.contact == CONTACT_HOOKE ? 2. / 7
                                                       : 4 * (normal_compliance(material) + normal_compliance(other)) /
                                                             (shear_compliance(material) + shear_compliance(other));
    return (Law){{(real)(1 / (compliance(form, material) + compliance(form, other))), (real)sqrt(shear),
                  (real)damping_for(law_is_linear(form), fmax(pairing.restitution, LEAST_RESTITUTION)),
                  (real)fmin(pairing.friction, LARGEST_FRICTION),
                  (real)(pairing.rolling_friction > 0 ? fmin(pairing.rolling_friction, LARGEST_FRICTION) : 0)}};
}

double law_collision_rate(LawForm form, const Law *law, double mass, double diameter) {
    const double modulus = law->terms[LAW_STIFFNESS] / 2.0;
    const double duration = law_is_linear(form)
                                ? M_PI * sqrt(mass / 2 / law->terms[LAW_STIFFNESS])
                                : HERTZ_DURATION * pow(mass * mass / (diameter * modulus * modulus), 0.2);
    return STEPS_PER_COLLISION * (1 + law->terms[LAW_DAMPING] / 2.0) / duration;
}

double law_rate_at_pace(double pace) {
    return STEPS_PER_COLLISION * pace / HERTZ_PHASE;
}
