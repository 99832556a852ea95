// Drag by the cross-flow principle: the slip w of a node is split along its axis and across it, and each part feels
//     F = -f |w| w
// on its own. A pass takes the tangent to that law at its first slip w0, which is a linear drag s = 2 f |w0| towards a
// wind that has moved halfway to the node. That is exact in a steady state, and to second order otherwise. The secant
// f |w0| would swing about the terminal speed without end at long steps.
#include "particles/springs/canvas.h"

#include "particles/springs/net.h"

// Each one squares the ratio of the two largest eigenvalues.
enum { SQUARINGS = 3 };

KERNEL void span_between(const Cloth *cloth, int32_t from, int32_t to, Quad *span) {
    if (cloth->population.source.scene->domain.periodic)
        quad_set(span, cloth_span(cloth, from, to));
    else
        *span = (*cloth_position(cloth, to) - *cloth_position(cloth, from)) * (Quad){1, 1, 1, 0};
}

// The length of `axis` is the piece's extent, which its nodes share.
KERNEL void add_piece(Canvas canvases[], const int32_t nodes[], int count, const Quad *axis) {
    const Quad a = *axis, squares = a * a, products = a * (Quad){a[1], a[2], a[0]};
    const real extent = (real)sqrt(squares[0] + squares[1] + squares[2]);
    const real scale = extent > 0 ? 1 / ((real)count * extent) : 0;
    for (int i = 0; i < count; i++) {
        canvases[nodes[i]].squares += scale * squares;
        canvases[nodes[i]].products += scale * products;
    }
}

// Each corner gets the gradient of the triangle's area.
static void add_outline(Canvas canvases[], const int32_t corners[3], const Quad sides[2], real area) {
    const Quad a = sides[0], b = sides[1];
    const real opposite[3][2] = {{b[0] - a[0], b[1] - a[1]}, {-b[0], -b[1]}, {a[0], a[1]}};
    const real half = area < 0 ? -0.5F : 0.5F;
    for (int i = 0; i < 3; i++) {
        canvases[corners[i]].outline[0] -= half * opposite[i][1];
        canvases[corners[i]].outline[1] += half * opposite[i][0];
    }
}

KERNEL void add_triangle(const Cloth *cloth, const int32_t corners[3], Canvas canvases[]) {
    Quad sides[2];
    for (int i = 0; i < 2; i++)
        span_between(cloth, corners[0], corners[i + 1], &sides[i]);
    const Quad a = sides[0], b = sides[1];
    const Quad area = (Quad){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]} / 2;
    cloth->dim == 3 ? add_piece(canvases, corners, 3, &area) : add_outline(canvases, corners, sides, area[2]);
}

void canvas_add_pieces(const Cloth *cloth, int32_t row, bool is_rope, Canvas canvases[]) {
    const Portion links = cloth_links(cloth, row);
    for (int64_t link = links.first; link < links.end; link++) {
        const int32_t nodes[] = {row, cloth->net->rows[link][0], cloth->net->rows[link][1]};
        if (nodes[1] == NO_NODE)
            continue;
        if (nodes[2] != NO_NODE)
            add_triangle(cloth, nodes, canvases);
        else if (is_rope && cloth_spring(cloth, link)->is_edge > 0) {
            Quad span;
            span_between(cloth, row, nodes[1], &span);
            add_piece(canvases, nodes, 2, &span);
        }
    }
}

// A register of them.
typedef struct {
    Wide squares[4], products[4], wind[3], area, along, across, outline[2];
} Canvases;

KERNEL Wide inverse_or_zero(Wide value) {
    return wide_keep(1 / value, value > 0);
}

KERNEL void take_outline(Canvases *canvas) {
    const Wide x = canvas->outline[0], y = canvas->outline[1], scale = inverse_or_zero(wide_sqrt(x * x + y * y));
    canvas->squares[0] += scale * x * x;
    canvas->squares[1] += scale * y * y;
    canvas->products[0] += scale * x * y;
}

// The axis is the main eigenvector, which all columns of a high power approach. Returns the trace.
KERNEL Wide find_axis(const Canvases *canvas, Wide axis[3]) {
    const Wide *s = canvas->squares, *p = canvas->products, extent = s[0] + s[1] + s[2], k = inverse_or_zero(extent);
    Wide power[3][3] = {{k * s[0], k * p[0], k * p[2]}, {k * p[0], k * s[1], k * p[1]}, {k * p[2], k * p[1], k * s[2]}};
    for (int round = 0; round < SQUARINGS; round++) {
        Wide square[3][3];
        for (int i = 0; i < 3; i++)
            for (int j = 0; j <= i; j++)
                square[i][j] = square[j][i] = wide_dot(power[i], power[j]);
        memcpy(power, square, sizeof power);
    }
    const WideMask prefers_y = power[1][1] > power[0][0], prefers_z = power[2][2] > wide_max(power[0][0], power[1][1]);
    for (int i = 0; i < 3; i++)
        axis[i] = wide_select(prefers_z, power[2][i], wide_select(prefers_y, power[1][i], power[0][i]));
    const Wide scale = inverse_or_zero(wide_sqrt(wide_dot(axis, axis)));
    for (int i = 0; i < 3; i++)
        axis[i] *= scale;
    return extent;
}

// A line through the present drag, which vanishes at `kept` of the present slip.
typedef struct {
    Wide slope, kept;
} Tangent;

// The tangent is flat at rest, so the line is at least as steep as the secant to the speed that a fall would reach.
KERNEL Tangent tangent_at(Wide factor, Wide speed, Wide inverse_mass, Wide free_fall, real dt) {
    const Wide fall = free_fall / wide_sqrt(1 + free_fall * dt * factor * inverse_mass);
    const Wide steepness = wide_max(2 * speed, fall);
    return (Tangent){factor * steepness, 1 - speed * inverse_or_zero(steepness)};
}

KERNEL void linearise(const Nodes *nodes, int32_t first, Canvases *canvas, real fall, real dt, real share,
                      Grip grips[]) {
    Wide facing[4], slip[4], wind[4], along = {0};
    take_outline(canvas);
    const Wide trace = find_axis(canvas, facing);
    const Wide extent = share * wide_select((trace > 0) & (canvas->area > 0), canvas->area, trace);
    const Wide inverse_mass = wide_load(nodes->inverse_mass + first);
    wide_load_quads(nodes->velocity + first, slip);
    for (int i = 0; i < 3; i++)
        along += (slip[i] -= canvas->wind[i]) * facing[i];
    for (int i = 0; i < 3; i++)
        slip[i] -= along * facing[i];
    const Wide free_fall = fall * wide_abs(wide_load(nodes->weight + first));
    const Tangent axial = tangent_at(extent * canvas->along, wide_abs(along), inverse_mass, free_fall, dt),
                  cross =
                      tangent_at(extent * canvas->across, wide_sqrt(wide_dot(slip, slip)), inverse_mass, free_fall, dt);
    for (int i = 0; i < 3; i++)
        wind[i] = canvas->wind[i] + axial.kept * along * facing[i] + cross.kept * slip[i];
    wind[3] = inverse_mass * cross.slope;
    facing[3] = inverse_mass * (axial.slope - cross.slope);
    wide_store_quads(nodes->wind + first, wind);
    wide_store_quads(nodes->facing + first, facing);
    wide_store_records(grips + first, 2, (Wide[]){cross.slope, axial.slope - cross.slope});
}

void canvas_linearise(const Nodes *nodes, const Canvas canvases[], double gravity, double dt, double share,
                      Grip grips[]) {
    for (int32_t first = 0; first <= nodes->count; first += LANES) {
        union {
            Wide parts[sizeof(Canvas) / sizeof(real)];
            Canvases canvas;
        } loaded;
        wide_load_records(canvases + first, LENGTH(loaded.parts), loaded.parts);
        linearise(nodes, first, &loaded.canvas, (real)(gravity * dt), (real)dt, (real)share, grips);
    }
}
