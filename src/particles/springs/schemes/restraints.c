// A contact is a stiff one-sided spring. With u the velocity at which its node leaves the plane that it may just reach,
// and a stiffness R far above the node's own, its impulse is
//     p = the last step's impulse - R u,
// without any pull, and with its tangential part cut to Coulomb's limit. So a steady load sinks in and creeps by
// nothing (the augmented Lagrangian of Alart and Curnier 1991). The limit lags by one iteration, which keeps the matrix
// symmetric. Friction is an unknown of its own, as plain Newton flings a slow node to and fro (Chan, Golub and Mulet
// 1999).
#include "particles/springs/schemes/restraints.h"

#include "particles/springs/contacts/brushes.h"

// A stiffness is the mass times a number, plus a share of the springs' resistance. The preconditioner takes in that of
// a surface whole, while that of a pair costs iterations.
typedef struct {
    double masses, share_of_springs;
} Firmness;

static const Firmness SURFACE = {1000, 1}, PAIR = {100, 0.1};
// A node that was pressed on a surface is first held there if it is within this share of its spacing.
static const real NEAR = (real)0.02;
// Contacts can send Newton's method round in circles, however short the step. So after some iterations one that closes
// holds for the rest of the step, and the limits of friction follow their loads less by a factor each time. In the end
// what is left of their error falls to brushes_resolve().
enum { FREE_ITERATIONS = 3, JUDGED_ITERATIONS = 12 };
static const double SETTLING = 0.5;

typedef struct Restraint {
    Quad normal;
    Quad offset; // u is the difference of the velocities, plus this; the last impulse over R is in it
    Quad grip;   // the friction's impulse
    Quad given;  // the whole impulse in the last linear solve, lawful or not
    Symmetric resistance;
    Brush *brush;
    real mass, stiffness;
    real push;       // the normal impulse
    real limit;      // of the friction
    real most_pull;  // that would strain the springs by the share NEAR
    bool is_latched; // it holds even if it pulls
    bool holds;      // in the next linear solve
} Restraint;

static void cut_to(Quad *vector, real limit) {
    const real squared = QUAD_DOT(*vector, *vector);
    if (squared > limit * limit)
        *vector *= limit / (real)sqrt(squared);
}

// Returns the normal part of u, and gives the rest.
static real find_motion(const Restraint *restraint, const Nodes *nodes, Quad *slip) {
    const Brush *brush = restraint->brush;
    const Quad u = nodes->velocity[brush->node] - nodes->velocity[brush->other] + restraint->offset;
    const real parting = QUAD_DOT(u, restraint->normal);
    *slip = u - parting * restraint->normal;
    return parting;
}

// The step itself parts two nodes that start with a usual overlap, since to move them afterwards would strain their
// springs. Any more is left to brushes_resolve(), which mends it without giving speed.
static void add(Restraints *restraints, Brush *brush, Step step) {
    const Cloth *cloth = restraints->cloth;
    const Nodes *nodes = &cloth->nodes;
    const bool is_surface = brush->other == nodes->count;
    const Firmness firmness = is_surface ? SURFACE : PAIR;
    const real dt = (real)step.dt, mass = 1 / (nodes->inverse_mass[brush->node] + nodes->inverse_mass[brush->other]);
    const Quad normal = QUAD_FROM(brush->normal), velocity = QUAD_FROM(brush->velocity),
               moved = nodes->shift[brush->node] - nodes->shift[brush->other] -
                       (real)(step.start - cloth->brushes->pass.start) * velocity;
    const real gap = (real)larger(brush->gap + QUAD_DOT(normal, moved), -USUAL_OVERLAP * brush->distance);
    Restraint *restraint = &restraints->items[restraints->count++];
    *restraint = (Restraint){.normal = normal,
                             .offset = gap / dt * normal - velocity,
                             .brush = brush,
                             .mass = mass,
                             .stiffness = mass * (real)(firmness.masses + firmness.share_of_springs *
                                                                              jacobian_stiffness(cloth->net, step.dt))};
    const real near = NEAR * (*cloth_position(cloth, brush->node))[3];
    restraint->most_pull = restraint->stiffness * near / dt;
    if (!is_surface || gap > near)
        return;
    const Quad last = dt * ((const Quad *)restraints->support->rows)[brush->node];
    restraint->push = (real)larger(QUAD_DOT(last, normal), 0);
    restraint->grip = last - QUAD_DOT(last, normal) * normal;
    cut_to(&restraint->grip, brush->friction * restraint->push);
    restraint->offset -= (restraint->push * normal + restraint->grip) / restraint->stiffness;
}

void restraints_begin(Restraints *restraints, Step step) {
    const Cloth *cloth = restraints->cloth;
    const BrushList *planes = &cloth->brushes->planes, *pairs = &cloth->brushes->pairs;
    restraints->items = registers_reserve(restraints->items, &restraints->capacity,
                                          (size_t)planes->count + (size_t)pairs->count, sizeof(Restraint));
    restraints->count = restraints->iterations = 0;
    for (int32_t i = 0; i < planes->count; i++)
        if (planes->items[i].node < cloth->population.store.rows.count)
            add(restraints, &planes->items[i], step);
    for (int32_t i = 0; i < pairs->count; i++)
        if (cloth->nodes.inverse_mass[pairs->items[i].node] + cloth->nodes.inverse_mass[pairs->items[i].other] > 0)
            add(restraints, &pairs->items[i], step);
}

void restraints_guess(Restraints *restraints) {
    for (Restraint *restraint = restraints->items; restraint < restraints->items + restraints->count; restraint++) {
        Quad slip;
        const real parting = find_motion(restraint, &restraints->cloth->nodes, &slip);
        if (restraint->push == 0 && parting < 0)
            restraint->push = -restraint->mass * parting;
        restraint->holds = restraint->push > 0;
        restraint->limit = restraint->brush->friction * restraint->push;
    }
}

static bool acts(const Restraint *restraint) {
    return restraint->holds || restraint->limit > 0;
}

// Leaves the impulses at what the spring gives at present, to be corrected along with the velocities.
static void linearise(Restraint *restraint, const Nodes *nodes) {
    Quad slip;
    const real parting = find_motion(restraint, nodes, &slip), speed = (real)sqrt(QUAD_DOT(slip, slip));
    const bool slides = restraint->stiffness * speed > restraint->limit;
    const real drag = slides                 ? restraint->limit / speed
                      : restraint->limit > 0 ? restraint->stiffness
                                             : 0,
               firmness = restraint->holds ? restraint->stiffness : 0;
    restraint->resistance = (Symmetric){{drag, drag, drag}};
    symmetric_add_outer(&restraint->resistance, firmness - drag, &restraint->normal, &restraint->normal);
    if (slides) {
        const Quad heading = slip / speed;
        symmetric_add_outer(&restraint->resistance, 1 / speed, &restraint->grip, &heading);
    }
    restraint->given = -firmness * parting * restraint->normal - drag * slip;
}

void restraints_linearise(Restraints *restraints, Jacobian *jacobian) {
    const Nodes *nodes = &restraints->cloth->nodes;
    for (Restraint *restraint = restraints->items; restraint < restraints->items + restraints->count; restraint++) {
        restraint->given = (Quad){0};
        if (!acts(restraint))
            continue;
        linearise(restraint, nodes);
        const int32_t ends[] = {restraint->brush->node, restraint->brush->other};
        jacobian->imbalance[ends[0]] += restraint->given;
        jacobian->imbalance[ends[1]] -= restraint->given;
        if (ends[1] == nodes->count)
            symmetric_add(&jacobian->inertia[ends[0]], &restraint->resistance);
        else
            jacobian_couple(jacobian, ends, &restraint->resistance);
    }
}

// Lets go of a node that is pulled, or takes hold of one that would go through. Returns the error's energy: lifting a
// node out afterwards would strain its springs.
static real correct_push(Restraint *restraint, real parting, bool is_late) {
    if (!restraint->holds) {
        restraint->holds = parting < 0;
        restraint->is_latched = is_late;
        restraint->push = restraint->holds ? -restraint->mass * parting : 0;
        return restraint->holds ? restraint->stiffness * parting * parting : 0;
    }
    const real push = QUAD_DOT(restraint->given, restraint->normal);
    restraint->holds = push > 0 || restraint->is_latched;
    restraint->push = (real)larger(push, 0);
    return restraint->holds ? 0 : push * push / restraint->mass;
}

// The limit moves by a share of its way to Coulomb's. Returns the energy of the error, which is how far one step
// of a projected iteration would move the impulse.
static real correct_grip(Restraint *restraint, const Quad *slip, real share) {
    const Quad grip = restraint->given - QUAD_DOT(restraint->given, restraint->normal) * restraint->normal;
    Quad lawful = grip - restraint->mass * (*slip + grip / restraint->stiffness);
    restraint->limit += share * (restraint->brush->friction * restraint->push - restraint->limit);
    restraint->grip = grip;
    cut_to(&restraint->grip, restraint->limit);
    cut_to(&lawful, restraint->limit);
    const Quad error = lawful - grip;
    return QUAD_DOT(error, error) / restraint->mass;
}

double restraints_correct(Restraints *restraints, const Quad change[]) {
    const int overrun = ++restraints->iterations - FREE_ITERATIONS;
    const real share = (real)pow(SETTLING, larger(overrun, 0));
    double error = 0;
    for (Restraint *restraint = restraints->items; restraint < restraints->items + restraints->count; restraint++) {
        Quad slip;
        const real parting = find_motion(restraint, &restraints->cloth->nodes, &slip);
        if (acts(restraint)) {
            const Quad closing = change[restraint->brush->other] - change[restraint->brush->node];
            symmetric_apply(&restraint->resistance, &closing, &restraint->given);
        } else if (parting >= 0)
            continue;
        // An iteration that overshot far has glued the node here. No solution follows from that, but one of a shorter
        // step.
        if (restraint->is_latched && -QUAD_DOT(restraint->given, restraint->normal) > restraint->most_pull)
            return INFINITY;
        error += correct_push(restraint, parting, overrun > 0);
        error += correct_grip(restraint, &slip, share);
    }
    return restraints->iterations > JUDGED_ITERATIONS ? 0 : error;
}

void restraints_end(Restraints *restraints, double dt) {
    const Cloth *cloth = restraints->cloth;
    Quad *support = (Quad *)restraints->support->rows;
    for (int64_t row = 0; row < cloth->population.store.rows.count; row++)
        support[row] = (Quad){0};
    for (Restraint *restraint = restraints->items; restraint < restraints->items + restraints->count; restraint++) {
        Brush *brush = restraint->brush;
        if (brush->other != cloth->nodes.count)
            continue;
        brush->impulse = vector_add(brush->impulse, vector_from_quad(&restraint->given));
        support[brush->node] += (restraint->push * restraint->normal + restraint->grip) / (real)dt;
    }
}
