#include "sim/consistency.h"

#include "rigid/joints/settings.h"
#include "scene/space.h"

#include <math.h>
#include <string.h>

static bool refuse_if(bool is_given, const char *key, const char *reason, Error *error) {
    return !is_given || error_at_key(error, key, "%s, and the case has no fluid", reason);
}

static bool check_no_scalars(const Boundary *surface, const char *section, const char *name, Error *error) {
    return refuse_if(surface->scalars.count, text_format("%s.%s.scalars", section, name).text,
                     "scalars are carried by a fluid", error);
}

static bool check_without_fluid(const Settings *settings, Error *error) {
    const Domain *domain = &settings->scene.domain;
    const Named *obstacles = &settings->scene.obstacles;
    for (int face = 0; face < FACE_COUNT; face++)
        if (!check_no_scalars(&domain->boundaries[face], "domain.boundaries", face_name(face), error))
            return false;
    for (int i = 0; i < obstacles->count; i++)
        if (!check_no_scalars(&((const Obstacle *)obstacles->items)[i].surface, "obstacles", obstacles->names[i],
                              error))
            return false;
    const bool has_mpm = settings->mpm.enabled;
    if (settings->pressure.petsc_argument_count && !mpm_solves_pressure(&settings->mpm, &settings->scene))
        return error_set(error, STATUS_INPUT,
                         "the options after -- are for the pressure solver, and the case has no fluid");
    const bool averages = settings->output.averages.enabled;
    return refuse_if(domain_has_cells(domain) && !averages && !has_mpm, "domain.cells",
                     "particles need no cells unless they are averaged", error) &&
           refuse_if(domain->stretch.enabled && !averages, "domain.stretch", "it spaces a fluid's cells", error) &&
           refuse_if(!isnan(settings->time.until_steady), "time.until_steady", "it watches a fluid's fields", error) &&
           refuse_if(settings->output.probes.count && !has_mpm && !particles_are_liquid(&settings->particles),
                     "output.probes", "probes sample a fluid", error) &&
           (!averages || domain_has_cells(domain) ||
            error_at_key(error, "output.averages", "averages are taken on cells, so the case needs domain.cells"));
}

// Apart from the entries of `own`.
static const char *rigid_bearer(const RigidSettings *rigid, const Named *own, const char *name) {
    return !strcmp(name, RIGID_NAME)                                  ? "the monitors of all bodies"
           : !strcmp(name, RIGID_CONTACTS)                            ? "the contacts between bodies"
           : !strcmp(name, WORLD_NAME)                                ? "the ground that joints hold on to"
           : own != &rigid->bodies && named_has(&rigid->bodies, name) ? "a body"
           : own == &rigid->chains && named_has(&rigid->joints, name) ? "a joint"
                                                                      : NULL;
}

// A set's name is that of its monitors, its index and its group in files. NULL if nothing else has it.
static const char *other_bearer(const Settings *settings, const Named *own, const char *name) {
    for (int face = 0; face < FACE_COUNT; face++)
        if (strcmp(name, face_name(face)) == 0)
            return "a face of the domain";
    return !strcmp(name, FLUID_NAME) || !strcmp(name, "pressure")                   ? "the fluid's output"
           : !strcmp(name, AVERAGE_FOLDER) || !strcmp(name, CENTRES_GROUP)          ? "a group in the output's files"
           : settings->mpm.enabled && !strcmp(name, MPM_NAME)                       ? "the monitors of all bodies"
           : own != &settings->mpm.bodies && named_has(&settings->mpm.bodies, name) ? "a body"
           : named_has(&settings->scene.obstacles, name)                            ? "an obstacle"
           : named_has(&settings->fluid.scalars, name)                              ? "a scalar"
           : named_has(&settings->output.streams, name)                             ? "a stream"
           : settings->rigid.enabled ? rigid_bearer(&settings->rigid, own, name)
                                     : NULL;
}

static bool refuse_name(const char *section, const char *name, const char *bearer, Error *error) {
    return error_at_key(error, text_format("%s.%s", section, name).text, "'%s' already names %s; choose another name",
                        name, bearer);
}

static bool check_names(const Settings *settings, const char *section, const Named *sets, Error *error) {
    for (int i = 0; i < sets->count; i++)
        if (other_bearer(settings, sets, sets->names[i]))
            return refuse_name(section, sets->names[i], other_bearer(settings, sets, sets->names[i]), error);
    return true;
}

static bool check_probes(const Settings *settings, Error *error) {
    const Named *probes = &settings->output.probes;
    for (int i = 0; i < probes->count; i++) {
        const ProbeSettings *probe = (const ProbeSettings *)probes->items + i;
        const Text key = text_format("output.probes.%s", probes->names[i]);
        if (probe->surface_height.count && !mpm_has_liquid(&settings->mpm, &settings->scene) &&
            !particles_are_liquid(&settings->particles))
            return error_at_key(
                error, text_format("%s.surface_height", key.text).text,
                "gauges measure the bodies of mpm that have model: liquid, or pbf, and the case has neither");
        if (!refuse_if(probe->wall_shear && !settings->fluid.enabled, text_format("%s.wall_shear", key.text).text,
                       "it is that of a fluid", error))
            return false;
    }
    return true;
}

static bool check_mpm(const Settings *settings, Error *error) {
    const Domain *domain = &settings->scene.domain;
    if (!domain_has_cells(domain))
        return error_at_key(error, "domain.cells",
                            "this key is missing; mpm needs the number of cells along each axis");
    if (domain->stretch.enabled)
        return error_at_key(error, "domain.stretch", "mpm needs even cells");
    for (int face = 0; face < FACE_COUNT; face++)
        if (domain_has_face(domain, face) && domain->boundaries[face].type == BOUNDARY_INFLOW)
            return error_at_key(error, text_format("domain.boundaries.%s.type", face_name(face)).text,
                                "mpm lets nothing in; its particles leave through an outflow");
    if (named_has(&settings->scene.obstacles, MPM_NAME))
        return error_at_key(error, "obstacles." MPM_NAME, "'" MPM_NAME "' already names monitors; choose another name");
    return check_names(settings, MPM_BODIES, &settings->mpm.bodies, error) && check_without_fluid(settings, error);
}

static bool check_rigid(const Settings *settings, Error *error) {
    const RigidSettings *rigid = &settings->rigid;
    const Named *obstacles = &settings->scene.obstacles, *streams = &settings->output.streams;
    for (int i = 0; i < obstacles->count + streams->count; i++) {
        const char *name = i < obstacles->count ? obstacles->names[i] : streams->names[i - obstacles->count];
        if (!strcmp(name, RIGID_NAME) || !strcmp(name, RIGID_CONTACTS))
            return refuse_name(i < obstacles->count ? "obstacles" : "output.streams", name,
                               rigid_bearer(rigid, NULL, name), error);
    }
    return check_names(settings, RIGID_BODIES, &rigid->bodies, error) &&
           check_names(settings, JOINTS_KEY, &rigid->joints, error) &&
           check_names(settings, CHAINS_KEY, &rigid->chains, error) && check_without_fluid(settings, error);
}

bool consistency_check(const Settings *settings, Error *error) {
    const Named *sets = &settings->particles;
    if (!check_probes(settings, error) || !check_names(settings, "particles", sets, error))
        return false;
    if (settings->rigid.enabled)
        return check_rigid(settings, error);
    if (settings->mpm.enabled)
        return check_mpm(settings, error);
    if (settings->fluid.enabled)
        return domain_has_cells(&settings->scene.domain) ||
               error_at_key(error, "domain.cells",
                            "this key is missing; a fluid needs the number of cells along each axis");
    return sets->count ? check_without_fluid(settings, error)
                       : error_at_key(error, FLUID_NAME,
                                      "this key is missing; a case needs a fluid, particles or both, or mpm, or rigid");
}
