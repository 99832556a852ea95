// Solids as signed distances: negative inside, with the normal pointing out. Local, and the same on every rank.
#pragma once

#include "core/option.h"
#include "scene/shapes/hierarchy.h"

typedef struct Shape Shape;
typedef struct ShapeKind ShapeKind;

// The outline of a cylinder, a cone or a capsule, turned about an axis through the shape's centre.
typedef struct {
    Vector axis, side; // of unit length, at right angles
    double length;     // infinite for a cylinder without ends
    double radius, tip_radius;
    Vector base, tip;
    double flare[2]; // the normal of the curved face, away from the axis and along it
} Revolved;

// Every set operation is a union, once some of its parts and perhaps the result are turned inside out.
typedef struct {
    List parts;         // of Shape
    int inverted_count; // of the first parts
    bool is_inverted;
    Hierarchy hierarchy;
} Group;

typedef struct {
    InputFile file;
    Vector scale, rotation, offset;
    double thickness;
    bool may_be_open; // as only its corners matter
    struct Mesh *mesh;
    struct Terrain *terrain;
} Imported;

struct Shape {
    const Option *chosen; // the row of SHAPE_OPTIONS
    const ShapeKind *kind;
    Bounds bounds;
    Vector centre;
    union {
        double radius;
        Vector size, normal;
        Revolved revolved;
        Expression *expression;
        Imported imported;
        Group group;
        struct {
            const Shape *body;
            Pose pose;
        } placed;
    };
};

// For the row of an OPTION_INDIRECT or an OPTION_LIST. Release what it reads with shape_destroy().
#define HOLDS_SHAPES .table = SHAPE_OPTIONS, .item_size = sizeof(Shape), .one_of = true, .finish = shape_finish
extern const Option SHAPE_OPTIONS[];
bool shape_finish(void *section, const char *key, int dim, Error *error);
void shape_destroy(Shape *shape);

// The space that shapes are looked at in.
typedef struct {
    int dim;
    double size;       // along its longest axis
    double tolerance;  // surfaces that are closer than this touch
    double resolution; // nothing smaller than this needs to be found
    Bounds walls;      // a face that lies flush with one of these is no surface
} Space;

typedef struct {
    double distance;
    Vector normal;
    int part;      // of a set operation: the one that the surface belongs to or, inside a union, the deepest
    bool is_bound; // the surface may be further off, as other parts may hide the one that was measured
} Sample;

// The nearest point of the surface. Faces that touch or lie inside each other are not part of it.
Sample shape_nearest(const Shape *shape, const Space *space, Vector point);
// The same, but from `reach` or more outside it may measure to a hidden face.
Sample shape_nearest_within(const Shape *shape, const Space *space, Vector point, double reach);

// Quicker: has the right sign, but stops at hidden faces too. With a finite `reach` it tells only whether the surface
// is at least that far off, and gives no normal.
Sample shape_sample(const Shape *shape, const Space *space, Vector point, double reach);

// Whether turning about the line leaves it where it is. `axis` is of unit length.
bool shape_is_round(const Shape *shape, const Space *space, Vector centre, Vector axis);

// Refuses an expression that is not finite somewhere in the region, and a map that misses it.
bool shape_validate(const Shape *shape, Bounds region, Error *error);

// A body in another place. It borrows the body, which must not itself hold one that is placed.
Shape shape_place(const Shape *body, Pose pose);
// Makes `shape`, which starts zeroed, the union of parts that it borrows. Call it again when they change.
void shape_unite(Shape *shape, Shape *parts, int count);
