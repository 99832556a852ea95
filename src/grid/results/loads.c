// The force and torque on each wall and obstacle. On an obstacle they are the momentum that its faces took from the
// fluid in the last step, so they balance the flow exactly and need no gradient at the surface.
#include "grid/flow.h"

#include <math.h>

void loads_declare_state(Flow *flow) {
    const Scene *scene = flow->source.scene;
    for (int surface = 0; surface < scene_surface_count(scene); surface++) {
        Load *load = &flow->loads[surface];
        if (scene_surface_is_open(scene, surface))
            state_add_number(&flow->state, &load->flow_rate, NUMBER_MONITORED | NUMBER_SAVED, "%s.flow_rate",
                             face_name(surface));
        scene_surface_declare_load(scene, surface, load->force, load->torque, &flow->state);
    }
}

static void add_force(Load *load, int axis, double force, const double arm[3]) {
    load->force[axis] += force;
    load->torque[(axis + 1) % 3] += arm[(axis + 2) % 3] * force;
    load->torque[(axis + 2) % 3] -= arm[(axis + 1) % 3] * force;
}

static void add_obstacle_force(Flow *flow, int obstacle, int axis, double force, const double point[3]) {
    const Twist *twists = flow->solids.twists[obstacle];
    double arm[3];
    for (int a = 0; a < 3; a++)
        arm[a] = point[a] - (twists[0].pivot[a] + twists[1].pivot[a]) / 2;
    add_force(&flow->loads[FACE_COUNT + obstacle], axis, force, arm);
}

// From a cell along a wall: the pressure for the component across the wall, and the shear for the others.
static double wall_force(const Flow *flow, int face, int component, const Row *at) {
    const FluidSettings *settings = flow->source.settings;
    const bool is_across = component == face / 2;
    const ptrdiff_t outwards = -ghost_step_inwards(&flow->block, face);
    const real *pressure = flow->scratch[0] + at->index, *velocity = flow->velocity[component] + at->index;
    const double width = metric_of(&flow->metrics, METRIC_WIDTH, face / 2, at->cell);
    const double stress =
        is_across ? (face % 2 ? 0.5 : -0.5) * (*pressure + pressure[outwards])
                  : settings->density * settings->kinematic_viscosity * (*velocity - velocity[outwards]) / width;
    const bool is_wet = *(is_across ? flow_openness(flow, at->index) : flow_apertures(flow, component, at->index)) > 0;
    return is_wet ? stress * metrics_volume(&flow->metrics, is_across ? CELL_CENTRE : component, at->cell) / width : 0;
}

// Torques are about the wall's centre. An obstacle bears the share of the wall that it covers.
static void add_wall_cell(Flow *flow, int face, int component, const Row *at) {
    const Block *block = &flow->block;
    const Lattice *lattice = &block->layout.lattice;
    const int axis = face / 2;
    const double force = wall_force(flow, face, component, at);
    const ptrdiff_t on_wall = at->index + face % 2 * block->stride[axis];
    const double bare = (*flow_apertures(flow, axis, on_wall) +
                         *flow_apertures(flow, axis, on_wall - (component != axis) * block->stride[component])) /
                        2.0;
    double arm[3] = {0}, point[3] = {0};
    for (int a = 0; a < 3; a++) {
        if (a != axis && a < block->dim)
            arm[a] = metric_of(&flow->metrics, METRIC_OFFSET, a, at->cell) -
                     (a == component) * metric_of(&flow->metrics, METRIC_WIDTH, a, at->cell) / 2.0;
        point[a] = lattice->origin[a] + arm[a] + lattice->length[a] * (a == axis ? face % 2 : 0.5);
    }
    add_force(&flow->loads[face], component, bare * force, arm);
    if (bare < 1 && force != 0) {
        const Nearest cover = obstacles_nearest(flow->solids.obstacles, point);
        add_obstacle_force(flow, cover.obstacle, component, (1 - bare) * force, cover.point);
    }
}

static void add_opening_cell(Flow *flow, int face, const Row *at) {
    const int axis = face / 2;
    const double velocity = flow->velocity[axis][at->index + face % 2 * flow->block.stride[axis]];
    flow->loads[face].flow_rate += (face % 2 ? -velocity : velocity) *
                                   metrics_volume(&flow->metrics, CELL_CENTRE, at->cell) *
                                   metric_of(&flow->metrics, METRIC_INVERSE_WIDTH, axis, at->cell);
}

static void add_face_component(Flow *flow, int face, int component) {
    const Block *block = &flow->block;
    const bool is_across = component == face / 2, is_wall = scene_surface_is_solid(flow->source.scene, face);
    const Box layer = box_intersection(ghost_own_layer(block, face, CELL_CENTRE, 0),
                                       is_across ? block->box : flow_faces(flow, component));
    for (Row row = row_first(block, layer); row.valid && (is_wall || is_across); row_next(&row))
        for (Row at = row; at.index < row.index + row.length; at.index++, at.cell[0]++) {
            if (is_wall)
                add_wall_cell(flow, face, component, &at);
            else
                add_opening_cell(flow, face, &at);
        }
}

// w . grad(w) of the solid's velocity, by a central difference along it.
static double convected(const Flow *flow, const CutFace *face, int axis, int end) {
    const Solids *solids = &flow->solids;
    const double time = flow->time - (end ? 0 : flow->last_dt), moment = 1e-3 * flow->last_dt;
    double ahead[3] = {0}, behind[3] = {0};
    for (int a = 0; a < flow->block.dim; a++) {
        const double move = moment * solids_wall_velocity(solids, face->obstacle, face->point, a, end, time);
        ahead[a] = face->point[a] + move;
        behind[a] = face->point[a] - move;
    }
    return (solids_wall_velocity(solids, face->obstacle, ahead, axis, end, time) -
            solids_wall_velocity(solids, face->obstacle, behind, axis, end, time)) /
           (2 * moment);
}

// The stencil of a closed face lets a wall of the domain rub on it, though no fluid lies between the two.
static double dry_friction(const Flow *flow, const CutFace *face, int axis, const int64_t cell[3]) {
    const Lattice *lattice = &flow->block.layout.lattice;
    const real *velocity = flow->velocity[axis] + face->index;
    double curvature = 0;
    for (int wall = 0; wall < 2 * lattice->dim && face->aperture == 0; wall++)
        if (wall / 2 != axis && !lattice->periodic[wall / 2] &&
            cell[wall / 2] == (wall % 2 ? lattice->cells[wall / 2] - 1 : 0))
            curvature += (velocity[-ghost_step_inwards(&flow->block, wall)] - *velocity) /
                         pow(lattice_end_width(lattice, wall), 2);
    return flow->source.settings->kinematic_viscosity * curvature;
}

// Per unit mass: what the wall took out of the face in the last step. Of that, the share that accelerated the solid
// part or bore the forces on it is not the fluid's doing.
static double acceleration_taken(const Flow *flow, const CutFace *face, int axis, double push) {
    if (flow->last_dt == 0) // there has been no step, so this is the rate of the moment
        return face->aperture *
               (flow->source.settings->kinematic_viscosity * face->sink * (face->start - face->wall[1]) - push);
    Row row = solids_cell_of(&flow->solids, face->place);
    real force = 0;
    forces_add_to_row(flow, axis, &row, &force);
    double solid = 0;
    if (flow->solids.any_moves && face->aperture < 1)
        solid = (face->wall[1] - face->wall[0]) / flow->last_dt +
                (convected(flow, face, axis, 0) + convected(flow, face, axis, 1)) / 2;
    return (face->free - flow->velocity[axis][face->index]) / flow->last_dt + (1 - face->aperture) * (solid - force) -
           dry_friction(flow, face, axis, row.cell);
}

static void add_obstacle_component(Flow *flow, int axis) {
    const Solids *solids = &flow->solids;
    const CutFaces *faces = &solids->faces[axis];
    for (const CutFace *face = faces->items; face < faces->items + faces->count; face++) {
        if (!face->bears_load)
            continue;
        const Row row = solids_cell_of(solids, face->place);
        const real *pressure = flow->scratch[0] + face->index;
        const double push = (pressure[-flow->block.stride[axis]] - *pressure) *
                            metric_of(&flow->metrics, METRIC_INVERSE_GAP, axis, row.cell);
        const double density = flow->source.settings->density;
        const double drag = density * acceleration_taken(flow, face, axis, push / density);
        add_obstacle_force(flow, face->obstacle, axis, (push + drag) * metrics_volume(&flow->metrics, axis, row.cell),
                           face->point);
    }
}

static bool measure_surfaces(Flow *flow, Error *error) {
    const int surfaces = scene_surface_count(flow->source.scene);
    bool solved = true;
    if (flow->last_dt > 0 && !flow_shows_mean_pressure(flow->traits))
        flow_show_pressure(flow, flow->pressure); // which saves a solve
    else
        solved = flow_derive_pressure(flow, error);
    for (int surface = 0; surface < surfaces; surface++)
        flow->loads[surface] = (Load){0};
    for (int axis = 0; axis < (flow->block.dim == 3 ? 3 : 2); axis++) {
        for (int face = 0; face < FACE_COUNT; face++)
            if (domain_has_face(&flow->source.scene->domain, face))
                add_face_component(flow, face, axis);
        add_obstacle_component(flow, axis);
    }
    team_sum(flow->team, (double *)flow->loads, surfaces * (int)(sizeof(Load) / sizeof(double)));
    return solved;
}

bool loads_measure(void *self, Error *error) {
    Flow *flow = self;
    if (flow->traits.takes_impulse)
        impulse_measure(flow);
    if (flow->has_loads)
        return true;
    flow->has_loads = true;
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_measure(flow, &flow->scalars[i]);
    const bool is_boundless = flow->source.scene->domain.periodic == (1U << flow->block.dim) - 1;
    return (is_boundless && !flow->traits.has_obstacles) || measure_surfaces(flow, error);
}
