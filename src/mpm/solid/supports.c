// A contact limits a velocity u, taken relative to a surface with the normal n. If u.n < 0, an impulse removes that
// part and, by Coulomb's law, up to friction * |u.n| of the rest. A sticky surface removes all of u.
//
// On a face the splines give the velocity 3/4 u[0] + 1/4 (u[-1] + u[1]) / 2, with nodes counted from the face. So the
// node on the face is one contact, and the mean of the two beside it is another. Equal impulses on those two do what a
// mirror image of the body would, which makes faces accurate to second order.
//
// An obstacle holds the nodes that touching particles have marked, which is accurate to first order.
#include "mpm/solid/supports.h"

#include "core/memory.h"
#include "mpm/solid/fringe.h"

#include <stdlib.h>

enum { MASS = 3, NO_NODE = -1 };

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

struct Supports {
    Background *background;
    Barriers *barriers;
    Fringe fringe;
    Pier *piers;       // by face, so that corners take the axes in turn
    Contact *contacts; // those that the last supports_hold() found closed
    size_t pier_count, pier_capacity, contact_count, contact_capacity;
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
    free(supports);
}

static int64_t find_beside(const Background *background, Node node, int axis, int step) {
    node.at[axis] += step;
    return background_find(background, node);
}

static void add_piers(Supports *supports, int face, int32_t block) {
    const Background *background = supports->background;
    const int axis = face / 2, inward = face % 2 ? -1 : 1;
    const int64_t plane = face % 2 ? supports->fringe.cells[axis] : 0;
    const int64_t layer = plane - background->blocks[block].at[axis];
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

static Vector vector_of(const Quad *node) {
    return (Vector){{(*node)[0], (*node)[1], (*node)[2]}};
}

static void add_to(Quad *node, double factor, Vector change) {
    *node += (Quad){(real)(factor * change.at[0]), (real)(factor * change.at[1]), (real)(factor * change.at[2])};
}

static Vector mean_velocity(const Quad nodes[], const Contact *contact) {
    return vector_scale(0.5, vector_add(vector_of(&nodes[contact->nodes[0]]), vector_of(&nodes[contact->nodes[1]])));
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

// Returns the part of a relative velocity that a closed contact removes.
static Vector resist(Contact *contact, Vector relative, double friction) {
    const double approach = -vector_dot(relative, contact->normal);
    const Vector sliding = vector_step(relative, approach, contact->normal);
    const double speed = friction > 0 ? vector_length(sliding) : 1;
    contact->sticks = isinf(friction) || speed <= friction * approach;
    return contact->sticks
               ? relative
               : vector_step(vector_scale(-approach, contact->normal), friction * approach / speed, sliding);
}

static void hold(const Holding *holding, Contact contact, const Touch *touch, double friction) {
    Supports *supports = holding->supports;
    const Vector relative = vector_subtract(mean_velocity(holding->nodes, &contact), touch->velocity);
    if (!isinf(friction) && !(vector_dot(relative, contact.normal) < 0))
        return;
    const Vector removed = resist(&contact, relative, friction);
    const double first = holding->nodes[contact.nodes[0]][MASS], second = holding->nodes[contact.nodes[1]][MASS];
    contact.share = second / (first + second);
    take_from_mean(holding->nodes, &contact, removed);
    const double mass = is_single(&contact) ? first : 4 * contact.share * first;
    barriers_add_load(supports->barriers, touch, vector_scale(mass * holding->load_factor, removed));
    if (supports->contact_count == supports->contact_capacity)
        supports->contacts = memory_reserve(supports->contacts, &supports->contact_capacity,
                                            supports->contact_count + 1, sizeof contact);
    supports->contacts[supports->contact_count++] = contact;
}

// `mass` is that of the touching particles at the node.
static double friction_at(const Fringe *fringe, int surface, int64_t node, double mass) {
    const double friction = fringe_friction(fringe, surface, 0);
    if (!fringe->is_mixed || isinf(friction))
        return friction;
    return fringe->grips.at[node][surface < FACE_COUNT ? surface / 2 : GRIP_OF_OBSTACLES] / mass;
}

static double mass_at(const Quad nodes[], int64_t node) {
    return node == NO_NODE ? 0 : nodes[node][MASS];
}

// The outer node has mass just if a particle is within half a cell. A sticky face reaches a little further, by the
// masses of the other two.
static void hold_pier(const Holding *holding, const Pier *pier) {
    const Fringe *fringe = &holding->supports->fringe;
    const double middle = mass_at(holding->nodes, pier->middle);
    if (!(middle > 0))
        return;
    const double outer = mass_at(holding->nodes, pier->outer), inner = mass_at(holding->nodes, pier->inner);
    if (!(outer > 0) && !(isinf(fringe_friction(fringe, pier->face, 0)) && 4 * middle > inner))
        return;
    Touch touch;
    barriers_touching(holding->supports->barriers, 1U << pier->face, pier->place, INFINITY, &touch);
    const double friction = friction_at(fringe, pier->face, pier->outer, outer);
    hold(holding, (Contact){{pier->middle, pier->middle}, touch.normal}, &touch, friction);
    if (outer > 0 && inner > 0)
        hold(holding, (Contact){{pier->outer, pier->inner}, touch.normal}, &touch, friction);
}

// The obstacle as if it reached to the node, so that material can turn with it and the torque is the impulse's.
static Touch touch_node(const Supports *supports, int64_t node) {
    const Vector place = node_place(supports->background, background_node(supports->background, node));
    Touch touch = barriers_nearest_obstacle(supports->barriers, place, INFINITY);
    const Vector offset = vector_scale(touch.distance, touch.normal);
    touch.arm = vector_add(touch.arm, offset);
    touch.velocity = vector_add(touch.velocity, vector_cross(touch.spin, offset));
    return touch;
}

// The mean m of the particles' normals is mostly the node's own, n. In a groove, at an edge or within a thin plate it
// is read as a mixture a n + (1 - a) k with another unit normal k, which gives a = (1 - m.m) / (2 - 2 m.n).
static void hold_by_obstacle(const Holding *holding, int64_t node) {
    static const double ALIKE = 0.95;
    const Fringe *fringe = &holding->supports->fringe;
    const double mass = fringe->pressing.at[node][MASS];
    const Vector mean = vector_scale(1 / mass, vector_of(&fringe->pressing.at[node]));
    const Touch touch = touch_node(holding->supports, node);
    const double friction = friction_at(fringe, touch.surface, node, mass), agreement = vector_dot(mean, touch.normal);
    const double own = agreement > ALIKE || isinf(friction) ? 1 : (1 - vector_dot(mean, mean)) / (2 - 2 * agreement);
    if (own > 1 - ALIKE)
        hold(holding, (Contact){{node, node}, touch.normal}, &touch, friction);
    if (own < 1)
        hold(holding, (Contact){{node, node}, vector_unit(vector_step(mean, -own, touch.normal))}, &touch, friction);
}

void supports_hold(Supports *supports, Quad nodes[], double load_factor) {
    const Holding holding = {supports, nodes, load_factor};
    supports->contact_count = 0;
    if (supports->fringe.has_obstacles)
        for (int64_t node = 0; node < background_node_count(supports->background); node++)
            if (supports->fringe.pressing.at[node][MASS] > 0 && nodes[node][MASS] > 0)
                hold_by_obstacle(&holding, node);
    for (size_t i = 0; i < supports->pier_count; i++)
        hold_pier(&holding, &supports->piers[i]);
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
