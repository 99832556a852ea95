#include "sim/output/surfaces.h"

#include "core/memory.h"
#include "io/output/xdmf.h"
#include "scene/space.h"
#include "sim/output/contour.h"

#include <string.h>

// ParaView's older reader fails on a grid without cells, so a surface outside the domain gets one of no size.
static void keep_a_cell(Contour *contour, const Lattice *lattice, Team *team) {
    if (team_sum_wrapping(team, (uint64_t)contour->cell_count) > 0 || team->rank != 0)
        return;
    contour_destroy(contour);
    *contour = (Contour){ALLOCATE(Vector, 1), ALLOCATE(int64_t, lattice->dim), 1, 1};
    memcpy(contour->points->at, lattice->origin, sizeof lattice->origin);
}

static bool write_contour(Contour *contour, const char *name, const char *file, int corners, Team *team,
                          const Snapshot *moment, Error *error) {
    const Rows points = writer_share_rows(team, contour->point_count),
               cells = writer_share_rows(team, contour->cell_count);
    for (int64_t i = 0; i < corners * cells.count; i++)
        contour->cells[i] += points.first;

    const Path path = path_format("%s/%s", moment->folder, file);
    const int64_t bytes = points.total * (int64_t)sizeof(Vector) + cells.total * corners * (int64_t)sizeof(int64_t);
    Writer writer = {team, path.text};
    if (team->rank == 0)
        file_make_folder(path_folder(path.text).text, error);
    if (!team_agree(team, error) || !writer_open(&writer, bytes, 2, error))
        return false;
    snapshot_stamp(&writer, moment->step, moment->time);
    writer_begin_group(&writer, name);
    writer_add_rows(&writer, "position", H5T_NATIVE_DOUBLE, contour->points, points, 3);
    writer_add_rows(&writer, CELLS_DATASET, H5T_NATIVE_INT64, contour->cells, cells, corners);
    if (writer_close(&writer, error) && team->rank == 0) {
        XdmfGrid grid = {name, file, name};
        xdmf_set_surface(&grid, points.total, cells.total, corners);
        xdmf_append(&grid, moment->folder, moment->time, error);
    }
    return team_agree(team, error);
}

// Without a fluid, a slab across the axis with the most cells.
static Box own_cells(const Lattice *lattice, const Team *team, const Model *fluid) {
    if (fluid)
        return fluid->state->block->box;
    int longest = 0;
    for (int axis = 1; axis < lattice->dim; axis++)
        longest = lattice->cells[axis] > lattice->cells[longest] ? axis : longest;
    Layout slabs = {*lattice, {1, 1, 1}};
    slabs.parts[longest] = team->size;
    return layout_box(&slabs, team->rank);
}

// Particles may have far more cells than a fluid could, so without one a large obstacle is traced on coarser ones.
static Lattice tracing_lattice(const Domain *domain, const Obstacles *obstacle, const Model *fluid) {
    const double most_across = domain->size.dim == 3 ? 256 : 65536;
    const Bounds bounds = bounds_intersection(obstacles_bounds_of(obstacle, 0), domain_bounds(domain));
    Domain coarse = *domain;
    for (int axis = 0; axis < domain->size.dim && !fluid && domain_has_cells(domain); axis++) {
        const double share = (bounds.high.at[axis] - bounds.low.at[axis]) / domain->size.length[axis];
        if (share * (double)domain->cells[axis] > most_across)
            coarse.cells[axis] = (int64_t)(most_across / share);
    }
    return domain_lattice(&coarse);
}

// `alone` has one obstacle, so that those that overlap leave no holes in each other.
static bool write_surface(const Scene *alone, const Model *fluid, Team *team, const Snapshot *moment, Error *error) {
    const char *name = alone->obstacles.names[0];
    const Path file = series_file_name(SURFACE_FOLDER, name, moment->step);
    Obstacles *obstacle = obstacles_create(alone);
    const bool is_lacking = team->rank == 0 && !file_exists(obstacles_sweeps(obstacle, 0)
                                                                ? path_format("%s/%s", moment->folder, file.text).text
                                                                : path_format("%s/%s.xdmf", moment->folder, name).text);
    if (team_sum_wrapping(team, is_lacking) && obstacles_move(obstacle, moment->time, &(Error){0})) {
        const Lattice lattice = tracing_lattice(&alone->domain, obstacle, fluid);
        Contour contour = contour_create(obstacle, &lattice, own_cells(&lattice, team, fluid));
        keep_a_cell(&contour, &lattice, team);
        write_contour(&contour, name, file.text, lattice.dim, team, moment, error);
        contour_destroy(&contour);
    }
    obstacles_destroy(obstacle);
    return error->status == STATUS_OK;
}

bool surfaces_write(const Scene *scene, const Model *fluid, Team *team, const Snapshot *moment, Error *error) {
    Scene alone = *scene;
    for (int i = 0; i < scene->obstacles.count; i++) {
        alone.obstacles = (Named){1, scene->obstacles.names + i, (Obstacle *)scene->obstacles.items + i};
        if (!write_surface(&alone, fluid, team, moment, error))
            return false;
    }
    return true;
}
