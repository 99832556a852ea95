// A contact limits a velocity u, taken relative to a surface with the normal n. If u.n < 0, an impulse removes that
// part and, by Coulomb's law, up to friction * |u.n| of the rest. A sticky surface removes all of u.
//
// On a face the splines give the velocity 3/4 u[0] + 1/4 (u[-1] + u[1]) / 2, with nodes counted from the face. So the
// node on the face is one contact, and the mean of the two beside it is another. Equal impulses on those two do what a
// mirror image of the body would, which makes faces accurate to second order, but for shear on a sticky one.
//
// An obstacle holds the nodes that touching particles have marked, which is accurate to first order.
//
// Where it meets a face or has a groove, contacts share nodes and their normals are oblique. Holding each once would
// pump liquid out of the corner, so they are solved together, by projected Gauss-Seidel.
#include "mpm/solid/supports.h"

#include "core/memory.h"
#include "mpm/solid/fringe.h"
#include "scene/quad.h"

#include <stdlib.h>

enum { MASS = 3, NO_NODE = -1, SWEEPS = 32 };

// Three nodes in a row across a face.
typedef struct {
    int64_t outer, middle, inner;
    Vector place;
    int face;
} Pier;

// The mean velocity of two nodes, which may be the same.
typedef struct {
    int64_t nodes[2];
    Vector normal;
    double share; // the first node's, of any change in the sum of their velocities
    bool sticks;
} Contact;

// A contact while its impulse is being found.
typedef struct {
    Contact contact;
    Touch touch;
    double friction;
    Vector removed; // from the mean velocity, so far
    bool is_tie;    // it also pulls, and has no friction
    bool is_closed;
} Trial;

struct Supports {
    Background *background;
    Barriers *barriers;
    Fringe fringe;
    Pier *piers;       // by face, so that corners take the axes in turn
    Contact *contacts; // those that the last supports_hold() found closed
    Trial *coupled;
    size_t pier_count, pier_capacity, contact_count, contact_capacity, coupled_count, coupled_capacity;
};

// One call of supports_hold().
typedef struct {
    Supports *supports;
    Quad *nodes;
    double load_factor;
} Holding;

Supports *supports_create(Background *background) {
    Supports *supports = ALLOCATE(Supports, 1);
    *supports = (Supports){background, background->continuum->population.barriers};
    fringe_create(&supports->fringe, background);
    return supports;
}

void supports_destroy(Supports *supports) {
    if (!supports)
        return;
    fringe_destroy(&supports->fringe);
    free(supports->piers);
    free(supports->contacts);
    free(supports->coupled);
    free(supports);
}

static int64_t find_beside(const Background *background, Node node, int axis, int step) {
    node.at[axis] += step;
    return background_find(background, node);
}

static void add_piers(Supports *supports, int face, int32_t block) {
    const Background *background = supports->background;
    const int axis = face / 2, inward = face % 2 ? -1 : 1;
    const int64_t layer = fringe_plane(&supports->fringe, face) - background->blocks[block].at[axis];
    if (layer < 0 || layer >= BLOCK_SIDE)
        return;
    supports->piers = memory_reserve(supports->piers, &supports->pier_capacity,
                                     supports->pier_count + (size_t)background->block_nodes, sizeof(Pier));
    for (int within = 0; within < background->block_nodes; within++) {
        if ((within >> 2 * axis) % BLOCK_SIDE != layer)
            continue;
        const int64_t index = (int64_t)block * background->block_nodes + within;
        const Node node = background_node(background, index);
        supports->piers[supports->pier_count++] =
            (Pier){find_beside(background, node, axis, -inward), index, find_beside(background, node, axis, inward),
                   node_place(background, node), face};
    }
}

void supports_arrange(Supports *supports) {
    supports->pier_count = supports->contact_count = 0;
    for (unsigned faces = supports->fringe.solid_faces; faces; faces &= faces - 1)
        for (int32_t block = 0; block < supports->background->block_count; block++)
            add_piers(supports, __builtin_ctz(faces), block);
    fringe_arrange(&supports->fringe);
}

void supports_prepare(Supports *supports) {
    fringe_deposit(&supports->fringe);
}

void supports_expel(Supports *supports) {
    fringe_expel(&supports->fringe);
}

static void add_to(Quad *node, double factor, Vector change) {
    *node += (Quad){(real)(factor * change.at[0]), (real)(factor * change.at[1]), (real)(factor * change.at[2])};
}

static Vector mean_velocity(const Quad nodes[], const Contact *contact) {
    return vector_scale(
        0.5, vector_add(vector_from_quad(&nodes[contact->nodes[0]]), vector_from_quad(&nodes[contact->nodes[1]])));
}

static bool is_single(const Contact *contact) {
    return contact->nodes[0] == contact->nodes[1];
}

// By equal impulses.
static void take_from_mean(Quad nodes[], const Contact *contact, Vector part) {
    add_to(&nodes[contact->nodes[0]], -2 * contact->share, part);
    if (!is_single(contact))
        add_to(&nodes[contact->nodes[1]], 2 * contact->share - 2, part);
}

// Returns the part of a relative velocity that the contact removes.
static Vector resist(Trial *trial, Vector relative) {
    const Vector normal = trial->contact.normal;
    const double approach = -vector_dot(relative, normal), grip = trial->friction * approach;
    trial->is_closed = approach > 0 || isinf(trial->friction) || trial->is_tie;
    if (!trial->is_closed)
        return (Vector){0};
    const Vector sliding = vector_step(relative, approach, normal);
    const double speed = trial->friction > 0 ? vector_length(sliding) : 1;
    const bool holds_alone = isinf(trial->friction) || speed <= grip;
    // Contacts that hold a node together may each end at the limit of friction. Round-off must not call that sliding.
    trial->contact.sticks = holds_alone || speed <= grip * (1 + sqrt(REAL_EPSILON));
    return holds_alone ? relative : vector_step(vector_scale(-approach, normal), grip / speed, sliding);
}

// Replaces its impulse so far by the one that suits the nodes now.
static void relax(Trial *trial, Quad nodes[]) {
    const Vector unheld = vector_add(mean_velocity(nodes, &trial->contact), trial->removed);
    const Vector removed = resist(trial, vector_subtract(unheld, trial->touch.velocity));
    take_from_mean(nodes, &trial->contact, vector_subtract(removed, trial->removed));
    trial->removed = removed;
}

static void conclude(const Holding *holding, const Trial *trial) {
    Supports *supports = holding->supports;
    const Contact *contact = &trial->contact;
    if (!trial->is_closed)
        return;
    const double mass = holding->nodes[contact->nodes[0]][MASS] * (is_single(contact) ? 1 : 4 * contact->share);
    barriers_add_load(supports->barriers, &trial->touch, vector_scale(mass * holding->load_factor, trial->removed));
    supports->contacts =
        memory_reserve(supports->contacts, &supports->contact_capacity, supports->contact_count + 1, sizeof *contact);
    supports->contacts[supports->contact_count++] = *contact;
}

// Takes a trial with its touch and its friction.
static void hold(const Holding *holding, Trial *trial, Contact contact, bool is_coupled) {
    Supports *supports = holding->supports;
    const double first = holding->nodes[contact.nodes[0]][MASS], second = holding->nodes[contact.nodes[1]][MASS];
    contact.share = second / (first + second);
    trial->contact = contact;
    trial->removed = (Vector){0};
    if (is_coupled) {
        supports->coupled =
            memory_reserve(supports->coupled, &supports->coupled_capacity, supports->coupled_count + 1, sizeof *trial);
        supports->coupled[supports->coupled_count++] = *trial;
    } else {
        relax(trial, holding->nodes);
        conclude(holding, trial);
    }
}

// A fixed count of sweeps keeps the result apart from what else the rank holds.
static void hold_coupled(const Holding *holding) {
    const Supports *supports = holding->supports;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (size_t i = 0; i < supports->coupled_count; i++)
            relax(&supports->coupled[i], holding->nodes);
    for (size_t i = 0; i < supports->coupled_count; i++)
        conclude(holding, &supports->coupled[i]);
}

static double mass_at(const Quad nodes[], int64_t node) {
    return node == NO_NODE ? 0 : nodes[node][MASS];
}

static bool is_pressed(const Fringe *fringe, int64_t node) {
    return fringe->has_obstacles && mass_at(fringe->pressing.at, node) > 0;
}

// Along a sticky face the outer node is held alone, which damps shear in the first half cell. A mirror would leave that
// free, and loose grains would roll on the glue.
static void glue(const Holding *holding, const Pier *pier, const Touch *touch, bool is_coupled) {
    Trial tie = {.touch = *touch, .is_tie = true};
    for (int axis = 0; axis < holding->supports->background->dim; axis++) {
        const int64_t other = axis == pier->face / 2 ? pier->inner : pier->outer;
        hold(holding, &tie, (Contact){{pier->outer, other}, vector_along(axis, 1)}, is_coupled);
    }
}

// The outer node has mass just if a particle is within half a cell. A sticky face reaches a little further, by the
// masses of the other two.
static void hold_pier(const Holding *holding, const Pier *pier) {
    const Fringe *fringe = &holding->supports->fringe;
    const double middle = mass_at(holding->nodes, pier->middle);
    if (!(middle > 0))
        return;
    const double outer = mass_at(holding->nodes, pier->outer), inner = mass_at(holding->nodes, pier->inner);
    if (!(outer > 0) && !(fringe_is_sticky(fringe, pier->face) && 4 * middle > inner))
        return;
    Trial trial = {.friction = fringe_friction(fringe, pier->face, pier->middle)};
    barriers_touching(holding->supports->barriers, 1U << pier->face, pier->place, INFINITY, &trial.touch);
    hold(holding, &trial, (Contact){{pier->middle, pier->middle}, trial.touch.normal},
         is_pressed(fringe, pier->middle));
    if (!(outer > 0 && inner > 0))
        return;
    const bool is_coupled = is_pressed(fringe, pier->outer) || is_pressed(fringe, pier->inner);
    if (fringe_is_sticky(fringe, pier->face))
        glue(holding, pier, &trial.touch, is_coupled);
    else
        hold(holding, &trial, (Contact){{pier->outer, pier->inner}, trial.touch.normal}, is_coupled);
}

static bool is_by_face(const Fringe *fringe, Node node) {
    for (unsigned faces = fringe->solid_faces; faces; faces &= faces - 1) {
        const int face = __builtin_ctz(faces);
        if (llabs(node.at[face / 2] - fringe_plane(fringe, face)) <= 1)
            return true;
    }
    return false;
}

// The obstacle as if it reached to the node, so that material can turn with it and the torque is the impulse's.
static Touch touch_node(const Supports *supports, Node node) {
    const Vector place = node_place(supports->background, node);
    Touch touch = barriers_nearest_obstacle(supports->barriers, place, INFINITY);
    const Vector offset = vector_scale(touch.distance, touch.normal);
    touch.arm = vector_add(touch.arm, offset);
    touch.velocity = vector_add(touch.velocity, vector_cross(touch.spin, offset));
    return touch;
}

// The mean m of the particles' normals is mostly the node's own, n. In a groove or within a thin plate it is read as a
// mixture a n + (1 - a) k with another unit normal k, which gives a = (1 - m.m) / (2 - 2 m.n). Returns how many count.
static int find_normals(Vector mean, Vector own, Vector normals[2]) {
    static const double SLIGHT = 0.05, FAN = 0.6;
    const double agreement = vector_dot(mean, own);
    normals[0] = own;
    if (agreement > 1 - SLIGHT)
        return 1;
    const double share = (1 - vector_dot(mean, mean)) / (2 - 2 * agreement);
    const Vector other = vector_unit(vector_step(mean, -share, own));
    // The fan of normals round a sharp edge looks like a little pressure from behind, which would make material cling.
    if (agreement > FAN && vector_dot(other, own) < -4 * SLIGHT)
        return 1;
    normals[share > SLIGHT] = other;
    return 1 + (share > SLIGHT);
}

static void hold_by_obstacle(const Holding *holding, int64_t index) {
    const Fringe *fringe = &holding->supports->fringe;
    const Node node = background_node(fringe->background, index);
    const Quad *pressing = &fringe->pressing.at[index];
    Trial trial = {.touch = touch_node(holding->supports, node)};
    trial.friction = fringe_friction(fringe, trial.touch.surface, index);
    Vector normals[2];
    const int count = find_normals(vector_scale(1 / (double)(*pressing)[MASS], vector_from_quad(pressing)),
                                   trial.touch.normal, normals);
    for (int i = 0; i < count; i++)
        hold(holding, &trial, (Contact){{index, index}, normals[i]}, count > 1 || is_by_face(fringe, node));
}

void supports_hold(Supports *supports, Quad nodes[], double load_factor) {
    const Holding holding = {supports, nodes, load_factor};
    supports->contact_count = supports->coupled_count = 0;
    if (supports->fringe.has_obstacles)
        for (int64_t node = 0; node < background_node_count(supports->background); node++)
            if (is_pressed(&supports->fringe, node) && nodes[node][MASS] > 0)
                hold_by_obstacle(&holding, node);
    for (size_t i = 0; i < supports->pier_count; i++)
        hold_pier(&holding, &supports->piers[i]);
    hold_coupled(&holding);
}

void supports_mirror(const Supports *supports, Quad nodes[], int component) {
    for (size_t i = 0; i < supports->pier_count; i++) {
        const Pier *pier = &supports->piers[i];
        nodes[pier->middle][component] *= 2;
        if (pier->outer != NO_NODE && pier->inner != NO_NODE)
            nodes[pier->outer][component] = nodes[pier->inner][component] += nodes[pier->outer][component];
    }
}

void supports_mark_near(Supports *supports, const Column *marks) {
    fringe_mark(&supports->fringe, marks);
    fringe_deposit(&supports->fringe);
}

void supports_clear_obstructed(const Supports *supports, Quad nodes[]) {
    for (int64_t node = 0; node < background_node_count(supports->background); node++)
        if (is_pressed(&supports->fringe, node))
            nodes[node] = (Quad){0};
}

static void project(const Contact *contact, Quad nodes[]) {
    const Vector mean = mean_velocity(nodes, contact);
    const Vector fixed = contact->sticks ? mean : vector_scale(vector_dot(mean, contact->normal), contact->normal);
    take_from_mean(nodes, contact, fixed);
}

// There and back, which is symmetric even where the projections do not commute.
void supports_project(const Supports *supports, Quad nodes[]) {
    for (size_t i = 0; i < supports->contact_count; i++)
        project(&supports->contacts[i], nodes);
    for (size_t i = supports->contact_count; i-- > 0;)
        project(&supports->contacts[i], nodes);
}
