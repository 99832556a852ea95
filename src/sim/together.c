// The one table of the rules for models together, which docs/together.md shows.
#include "sim/together.h"

#include <string.h>

enum {
    FLUID = 1 << 0,
    TRACER = 1 << 1,
    FORMULA_TRACER = 1 << 2,
    INERTIAL = 1 << 3,
    POINT = 1 << 4,
    GRAIN = 1 << 5,
    SPRINGS = 1 << 6,
    PBF = 1 << 7,
    RIGID = 1 << 8,
    MPM_SOLID = 1 << 9, // all that is compressible
    MPM_LIQUID = 1 << 10,
    UNLISTED = 1 << 11,
    MPM = MPM_SOLID | MPM_LIQUID,
    ANY = 2 * UNLISTED - 1,
};

typedef enum {
    MEET,
    DRAG,       // the summary says so if the fluid does not feel it
    PASS,       // which is what the model means; the summary says so
    ON_REQUEST, // refused unless one of the two names the other in `passes_through`
    REFUSED,
} Verdict;

typedef struct {
    unsigned one, other; // a message is about the first
    Verdict verdict;
    const char *reason;
} Rule;

// The first row that fits a pair, in either order, holds. So a new model is refused until it has rows.
static const Rule RULES[] = {
    {TRACER, FLUID, MEET},
    {INERTIAL | GRAIN | SPRINGS, FLUID, DRAG},
    {GRAIN, GRAIN, MEET},
    {SPRINGS, SPRINGS, MEET},
    {PBF, PBF, MEET},
    {RIGID, RIGID, MEET},
    {MPM_SOLID, MPM_SOLID, MEET},
    {MPM_LIQUID, MPM_LIQUID, MEET},

    {FORMULA_TRACER, ANY, PASS, "tracers with a `velocity` follow that alone"},
    {TRACER, TRACER | INERTIAL | POINT | GRAIN | SPRINGS, PASS, "tracers have no size or mass, and only mark the flow"},
    {POINT, FLUID, PASS, "points feel no drag, as the kind inertial does"},
    {POINT, POINT | INERTIAL, PASS, "points have no size, and their forces act within one set"},
    {INERTIAL, INERTIAL, PASS, "drops are taken to be too sparse to collide"},
    {POINT | INERTIAL, GRAIN | SPRINGS, ON_REQUEST, "points and drops meet only walls and obstacles"},

    {TRACER, ANY, REFUSED, "Only a `fluid` carries tracers; give them a `velocity` to follow instead"},
    {MPM_LIQUID, MPM_SOLID, REFUSED,
     "An incompressible liquid has a grid of its own. With a bulk_modulus it meets the other bodies, and with one of "
     "100 times its density times its greatest speed squared it gives by about 1%"},
    {FLUID | PBF, MPM, REFUSED, "A body of mpm can be a liquid, with model: liquid"},
    {GRAIN, MPM, REFUSED, "A body of mpm can be sand, with model: drucker_prager"},
    {GRAIN, RIGID, REFUSED, "Rigid bodies can be spheres"},
    {RIGID, MPM, REFUSED, "A body of mpm can be a stiff solid, and a solid whose motion is known can be an obstacle"},
    {ANY, RIGID, REFUSED, "A solid whose motion is known can be an obstacle"},
    {PBF, FLUID, REFUSED, "The fluid fills the whole box, and pbf has no air round it"},
    {ANY, ANY, REFUSED, "No contact between the two is modelled"},
};

typedef struct Party {
    unsigned model;
    const char *name, *section; // the fluid has no section
    const SetSettings *set;     // NULL unless it is under `particles`
    int index;                  // within its section
} Party;

static unsigned model_of_set(const SetSettings *set) {
    const ParticleKind *kind = (const ParticleKind *)set->kind.variant;
    return kind == &TRACER_KIND     ? (tracers_follow_formula(set) ? FORMULA_TRACER : TRACER)
           : kind == &INERTIAL_KIND ? INERTIAL
           : kind == &POINT_KIND    ? POINT
           : kind == &GRAIN_KIND    ? GRAIN
           : kind == &SPRINGS_KIND  ? SPRINGS
           : kind == &PBF_KIND      ? PBF
                                    : UNLISTED;
}

Together together_list(const Scene *scene, bool has_fluid, const Named *sets, const MpmSettings *mpm,
                       const RigidSettings *rigid, Arena *arena) {
    const int most = 1 + sets->count + mpm->bodies.count + rigid->bodies.count;
    Party *parties = arena_allocate(arena, (size_t)most, sizeof *parties), *next = parties;
    if (has_fluid)
        *next++ = (Party){FLUID, FLUID_NAME};
    for (int i = 0; i < sets->count; i++) {
        const SetSettings *set = (const SetSettings *)sets->items + i;
        *next++ = (Party){model_of_set(set), sets->names[i], "particles", set, i};
    }
    for (int i = 0; i < mpm->bodies.count; i++) {
        const MpmBody *body = (const MpmBody *)mpm->bodies.items + i;
        const Material *material = materials_find(scene, body->material_name, "", &(Error){0});
        if (material) // or else that is reported later
            *next++ = (Party){materials_is_incompressible(material) ? MPM_LIQUID : MPM_SOLID, mpm->bodies.names[i],
                              MPM_BODIES};
    }
    for (int i = 0; i < rigid->bodies.count; i++)
        *next++ = (Party){RIGID, rigid->bodies.names[i], RIGID_BODIES};
    return (Together){parties, (int)(next - parties)};
}

static const Party *end_of(const Together *together) {
    return together->parties + together->count;
}

static bool fits(const Rule *rule, const Party *one, const Party *other) {
    return rule->one & one->model && rule->other & other->model;
}

static const Rule *rule_for(const Party *a, const Party *b) {
    const Rule *rule = RULES;
    while (!fits(rule, a, b) && !fits(rule, b, a))
        rule++;
    return rule;
}

// NULL unless `one` is the party that the pair's message is about, which holds for just one of any two.
static const Rule *rule_about(const Party *one, const Party *other) {
    const Rule *rule = rule_for(one, other);
    return one != other && fits(rule, one, other) && (one > other || !fits(rule, other, one)) ? rule : NULL;
}

static Text key_of(const Party *party) {
    return party->section ? text_format("%s.%s", party->section, party->name) : text_format("%s", party->name);
}

static const char *title_of(const Party *party) {
    return party->section ? party->name : "the fluid";
}

static bool asks_to_pass(const Party *one, const Party *other) {
    return one->set && named_has(&one->set->passes_through, other->name);
}

static bool check_pair(const Party *one, const Party *other, Error *error) {
    const Rule *rule = rule_about(one, other);
    if (rule && rule->verdict == REFUSED)
        return error_at_key(error, key_of(one).text,
                            "this and %s would pass through each other, so a case has only one of them. %s",
                            other->section ? key_of(other).text : title_of(other), rule->reason);
    return !rule || rule->verdict != ON_REQUEST || asks_to_pass(one, other) || asks_to_pass(other, one) ||
           error_at_key(error, key_of(one).text,
                        "this and %s would pass through each other, as %s. If that is meant, add %s to "
                        "`passes_through: [...]` in this set",
                        key_of(other).text, rule->reason, other->name);
}

static bool check_request(const Together *together, const Party *one, const char *name, Error *error) {
    const Text key = text_format("%s.passes_through", key_of(one).text);
    for (const Party *other = together->parties; other < end_of(together); other++)
        if (other != one && !strcmp(other->name, name))
            return rule_for(one, other)->verdict >= PASS ||
                   error_at_key(error, key.text, "%s and %s act on each other, which cannot be turned off here",
                                one->name, title_of(other));
    return error_at_key(error, key.text, "'%s' is no other set of this case", name);
}

bool together_check(const Together *together, Error *error) {
    for (const Party *one = together->parties; one < end_of(together); one++) {
        for (int i = 0; one->set && i < one->set->passes_through.count; i++)
            if (!check_request(together, one, one->set->passes_through.names[i], error))
                return false;
        for (const Party *other = together->parties; other < end_of(together); other++)
            if (!check_pair(one, other, error))
                return false;
    }
    return true;
}

// Those that a party passes under one rule, as in "flag, sand or the fluid". Empty if there are none.
static Text list_passed(const Together *together, const Party *one, const Rule *rule) {
    enum { MOST_NAMED = 6 };
    const char *names[MOST_NAMED];
    int count = 0;
    for (const Party *other = together->parties; other < end_of(together); other++)
        if (fits(rule, one, other) && rule_about(one, other) == rule && count++ < MOST_NAMED)
            names[count - 1] = title_of(other);
    Text list = {""};
    for (int i = 0; i < count && i < MOST_NAMED; i++)
        text_append(&list, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", names[i]);
    if (count > MOST_NAMED)
        text_append(&list, " or %d more", count - MOST_NAMED);
    return list;
}

void together_print_notes(const Together *together, const SetPlan plans[], FILE *stream) {
    for (const Party *one = together->parties; one < end_of(together); one++)
        for (const Rule *rule = RULES; rule < RULES + LENGTH(RULES); rule++) {
            const Text passed = rule->verdict == MEET ? (Text){""} : list_passed(together, one, rule);
            if (passed.text[0] && rule->verdict != DRAG)
                fprintf(stream, "note      no contact between %s and %s: %s\n", one->name, passed.text, rule->reason);
            else if (passed.text[0] && !plans[one->index].pushes_fluid)
                fprintf(stream, "note      the fluid does not feel %s, whose coupling is one_way\n", one->name);
        }
}
