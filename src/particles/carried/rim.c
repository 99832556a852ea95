// At a face of the domain the carrier's spline gives (u[-1] + 6 u[0] + u[1]) / 8 for the component across it, and
// (v[-1] + v[0]) / 2 for those along it. Ghosts alone cannot make these the face's own U and V, and also leave the
// ghost cell free of divergence. So the first layer of cells, of width h, takes part:
//
//     v[0] += d,   v[-1] = 2 V - v[0],   u[0] = U + h div(d),   u[-1] = 2 U - u[1] - 6 h div(d),
//
// with d = (v[0] - V) / 3, and u counted inwards. Where the fluid may slip, V = v[0] and this is a plain mirror. The
// axes take turns, each over the ghosts of those before it, which settles edges and corners.
#include "particles/carried/rim.h"

typedef struct {
    const Block *block;
    const Lattice *lattice;
    int axis, side;
    bool holds;        // the fluid does not slip along it
    Box ghosts;        // the layer of cells beyond it
    ptrdiff_t inwards; // from a value to the next
} Face;

static Face face_at(const Block *block, const Domain *domain, int index) {
    const Lattice *lattice = &block->layout.lattice;
    const int axis = index / 2, side = index % 2;
    Face face = {block, lattice, axis, side, .inwards = side ? -block->stride[axis] : block->stride[axis]};
    if (!domain_has_face(domain, index))
        return face;
    Box stored = box_grown(block->box, block->dim, block->halo);
    for (int other = 0; other < block->dim; other++)
        if (!lattice->periodic[other]) {
            stored.low[other] = stored.low[other] > -1 ? stored.low[other] : -1;
            stored.high[other] =
                stored.high[other] < lattice->cells[other] + 2 ? stored.high[other] : lattice->cells[other] + 2;
        }
    face.ghosts = box_intersection(stored, box_layer(stored, axis, side ? lattice->cells[axis] : -1));
    face.holds = domain->boundaries[index].velocity[axis] && lattice->cells[axis] > 1;
    return face;
}

// The ghosts of a component that do not also lie beyond a face across `first_axis` or a later one.
static Box ghosts_within(const Face *face, int component, int first_axis) {
    Box box = face->ghosts;
    const Box inside = lattice_points(face->lattice, lattice_box(face->lattice), component);
    const Box both = box_intersection(box, inside);
    for (int axis = first_axis; axis < face->block->dim; axis++)
        if (axis != face->axis && !face->lattice->periodic[axis]) {
            box.low[axis] = both.low[axis];
            box.high[axis] = both.high[axis];
        }
    return box;
}

// values[i + target] = own * values[i + target] + other * values[i + source]
static void combine(const Face *face, Box box, real *values, ptrdiff_t target, real own, ptrdiff_t source, real other) {
    for (Row row = row_first(face->block, box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            values[i + target] = own * values[i + target] + other * values[i + source];
}

// Puts V in the place of the fluid's ghosts.
static void note_own_velocity(const Face *face, real *const velocity[3]) {
    for (int component = 0; component < face->block->dim && face->holds; component++)
        if (component != face->axis)
            combine(face, ghosts_within(face, component, 0), velocity[component], 0, 0.5F, face->inwards, 0.5F);
}

// Turns the ghosts of a component from V into d.
static void find_change(const Face *face, int component, real *values) {
    const Box held = face->holds ? ghosts_within(face, component, face->axis) : (Box){0};
    for (Row row = row_first(face->block, face->ghosts); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            real *ghost = values + row.index + i;
            const int64_t cell[3] = {row.cell[0] + i, row.cell[1], row.cell[2]};
            *ghost = box_contains(held, cell) ? (ghost[face->inwards] - *ghost) / 3 : 0;
        }
}

static void fit_across(const Face *face, real *const velocity[3], const real *const inverse_widths[3]) {
    const Block *block = face->block;
    const int axis = face->axis;
    const int64_t outermost = face->ghosts.low[axis] - block->box.low[axis];
    const real width = (face->side ? -1.F : 1.F) / inverse_widths[axis][outermost];
    const bool has_ghost = outermost + face->side < block->size[axis] + block->halo;
    for (Row row = row_first(block, face->ghosts); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            real divergence = 0;
            for (int along = 0; along < block->dim && face->holds; along++) {
                const int64_t cell = row.cell[along] + (along == 0 ? i : 0);
                const real *change = velocity[along] + row.index + i;
                if (along != axis && cell + 1 < face->ghosts.high[along])
                    divergence +=
                        (change[block->stride[along]] - *change) * inverse_widths[along][cell - block->box.low[along]];
            }
            real *across = velocity[axis] + row.index + i + (face->side ? 0 : face->inwards);
            if (has_ghost)
                across[-face->inwards] = 2 * *across - across[face->inwards] - 6 * width * divergence;
            *across += width * divergence;
        }
}

static void fit(const Face *face, real *const velocity[3], const real *const inverse_widths[3]) {
    for (int component = 0; component < face->block->dim; component++)
        if (component != face->axis)
            find_change(face, component, velocity[component]);
    fit_across(face, velocity, inverse_widths);
    for (int component = 0; component < face->block->dim; component++)
        if (component != face->axis) {
            combine(face, face->ghosts, velocity[component], face->inwards, 1, 0, 1);
            combine(face, face->ghosts, velocity[component], 0, -8, face->inwards, 1); // V is the new v[0] - 4 d
        }
}

void rim_fit(const Block *block, const Domain *domain, const real *const inverse_widths[3], real *const velocity[3]) {
    Face faces[FACE_COUNT];
    for (int index = 0; index < 2 * block->dim; index++) {
        faces[index] = face_at(block, domain, index);
        note_own_velocity(&faces[index], velocity);
    }
    for (int index = 0; index < 2 * block->dim; index++)
        if (box_volume(faces[index].ghosts) > 0)
            fit(&faces[index], velocity, inverse_widths);
}
