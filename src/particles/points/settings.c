// The keys of the kind `point`, and what follows from them before there are any particles.
#include "particles/points/swarm.h"

#include "core/text.h"
#include "scene/materials.h"

static const Option PAIR_OPTIONS[] = {
    {"force", OPTION_FORMULA, offsetof(PairForce, force), .required = true, .variables = USES_DISTANCE, .unit = "force",
     .help = "A formula in the distance r. Positive repels."},
    {"cutoff", OPTION_NUMBER, offsetof(PairForce, cutoff), .required = true, .range = ABOVE(0), .unit = "length",
     .help = "The force is zero from this distance on."},
    {0},
};

static const Option FLOCKING_OPTIONS[] = {
    {"radius", OPTION_NUMBER, offsetof(Flocking, radius), .required = true, .range = ABOVE(0), .unit = "length",
     .help = "How far a particle sees. Neighbours count for less towards this distance."},
    {"cohesion", OPTION_NUMBER, offsetof(Flocking, cohesion), "0", .range = AT_LEAST(0), .unit = "1/time^2",
     .help = "The acceleration towards the centre of the neighbours, over the distance from it."},
    {"alignment", OPTION_NUMBER, offsetof(Flocking, alignment), "0", .range = AT_LEAST(0), .unit = "1/time",
     .help = "The rate at which a particle takes up the mean velocity of its neighbours."},
    {"separation", OPTION_NUMBER, offsetof(Flocking, separation), "0", .range = AT_LEAST(0), .unit = "1/time^2",
     .help = "The acceleration away from each close neighbour, over how far it is inside separation_radius."},
    {"separation_radius", OPTION_NUMBER, offsetof(Flocking, separation_radius), .range = ABOVE(0), .unit = "length",
     .help = "The distance that particles try to keep; half the radius unless given."},
    {"min_speed", OPTION_NUMBER, offsetof(Flocking, min_speed), "0", .range = AT_LEAST(0), .unit = "length/time",
     .help = "A particle that moves more slowly is brought up to this speed after each step."},
    {"max_speed", OPTION_NUMBER, offsetof(Flocking, max_speed), .range = ABOVE(0), .unit = "length/time",
     .help = "A particle that moves faster is brought down to this speed after each step."},
    {0},
};

static bool finish_flocking(void *section, const char *key, int dim, Error *error) {
    (void)dim;
    Flocking *flocking = section;
    if (flocking->cohesion + flocking->alignment + flocking->separation == 0)
        return error_at_key(error, key, "give at least one of cohesion, alignment and separation");
    if (flocking->min_speed > flocking->max_speed)
        return error_at_key(error, text_format("%s.min_speed", key).text, "must be at most max_speed");
    if (flocking->separation_radius > flocking->radius)
        return error_at_key(error, text_format("%s.separation_radius", key).text, "must be at most the radius");
    if (isnan(flocking->separation_radius))
        flocking->separation_radius = flocking->radius / 2;
    return true;
}

static const char *unless_adaptive(const void *section, const Option *option) {
    (void)option;
    return integrator_tolerance_conflict(((const PointSettings *)section)->integrator);
}

static const char *unless_bouncing(const void *section, const Option *option) {
    (void)option;
    return ((const PointSettings *)section)->at_walls == AT_WALLS_BOUNCE ? NULL : "this is for `at_walls: bounce`";
}

static const Option POINT_OPTIONS[] = {
    {"integrator", OPTION_CHOICE, offsetof(PointSettings, integrator), "velocity_verlet", .choice = integrator_name,
     .only = INTEGRATORS_EXPLICIT | INTEGRATORS_SYMPLECTIC | INTEGRATORS_IMPLICIT | INTEGRATORS_ADAPTIVE,
     .why_only = "xpbd needs springs", .help = "The scheme in time."},
    {"tolerance", OPTION_NUMBER, offsetof(PointSettings, tolerance), "1e-8", .range = TOLERANCE_RANGE,
     .conflict = unless_adaptive,
     .help = "The most error in an adaptive step, as a share of the domain's shortest side and of the highest speed."},
    {"mass", OPTION_NUMBER, offsetof(PointSettings, mass), "1", .range = ABOVE(0), .unit = "mass",
     .help = "Of each particle, unless its file has a column `mass`."},
    {"velocity", OPTION_FORMULAS, offsetof(PointSettings, velocity), "0", .unit = "length/time",
     .help = "The velocity that a particle starts with, in x, y, z and t."},
    {"acceleration", OPTION_FORMULAS, offsetof(PointSettings, acceleration), "0", .variables = USES_ALL | USES_VELOCITY,
     .unit = "length/time^2", .help = "It adds to gravity, and may use x, y, z, t and the velocity vx, vy, vz."},
    {"pair_force", OPTION_SECTION, offsetof(PointSettings, pair), .optional = true, .table = PAIR_OPTIONS,
     .help = "A force along the line between any two particles of the set."},
    {"flocking", OPTION_SECTION, offsetof(PointSettings, flocking), .optional = true, .table = FLOCKING_OPTIONS,
     .finish = finish_flocking, .help = "The particles of the set steer by their neighbours."},
    {"at_walls", OPTION_CHOICE, offsetof(PointSettings, at_walls), "bounce", .choice = at_walls_name,
     .help = "What a particle does when it reaches a wall or an obstacle."},
    {"material", OPTION_NAME, offsetof(PointSettings, material), .conflict = unless_bouncing,
     .help = "It gives the restitution and friction of a bounce, which is otherwise elastic."},
    {0},
};

double point_reach(const PointSettings *settings) {
    return larger(settings->pair.enabled ? settings->pair.cutoff : 0,
                  settings->flocking.enabled ? settings->flocking.radius : 0);
}

// A particle must meet at most one image of another.
static bool check_reach(const PointSettings *settings, const Domain *domain, const char *key, Error *error) {
    const double reach = point_reach(settings);
    const bool is_cutoff = settings->pair.enabled && settings->pair.cutoff == reach;
    for (int axis = 0; axis < domain->size.dim; axis++)
        if (domain->periodic & 1U << axis && reach >= domain->size.length[axis] / 2)
            return error_at_key(error,
                                text_format("%s.%s", key, is_cutoff ? "pair_force.cutoff" : "flocking.radius").text,
                                "must be under half the domain's period along %s, which is %g", axis_name(axis),
                                domain->size.length[axis]);
    return true;
}

// An estimate. The rates and the other vectors count as two more registers.
static double bytes_for_each(const PointSettings *settings, int dim) {
    enum { ID_AND_FLIGHT = 48, NEIGHBOURS = 500, NEWTON = 300 };
    const Integrator *integrator = integrator_at(settings->integrator);
    return (2 * (integrator->register_count + 2) * dim) * REAL_BYTES + ID_AND_FLIGHT +
           (point_reach(settings) > 0) * NEIGHBOURS + (integrator->family == INTEGRATORS_IMPLICIT) * NEWTON;
}

static bool plan(ParticleCase source, const SetSettings *set, const char *key, SetPlan *plan, Error *error) {
    const PointSettings *settings = set->kind.own;
    plan->integrator = integrator_name(settings->integrator);
    plan->bytes = bytes_for_each(settings, source.scene->domain.size.dim);
    return check_reach(settings, &source.scene->domain, key, error) &&
           (!settings->material ||
            materials_find(source.scene, settings->material, text_format("%s.material", key).text, error));
}

const ParticleKind POINT_KIND = {{"point", POINT_OPTIONS, sizeof(PointSettings)},
                                 .plan = plan,
                                 .create = swarm_create,
                                 .given = {"velocity", "mass"},
                                 .shown = {"mass", "stuck"}};
