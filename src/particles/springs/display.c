#include "particles/springs/display.h"

#include "particles/springs/net.h"
#include "particles/tally.h"

typedef struct Display {
    Column *strain;
    Column *point; // each node's place in the file that is being written; NO_NODE if it has none
    Likeness lines, triangles;
} Display;

// A node shows the mean strain of its edges.
static bool find_strains(void *self, Error *error) {
    (void)error;
    Cloth *cloth = self;
    Store *store = &cloth->population.store;
    store_refresh_ghosts(store, (const Column *[]){store->position, NULL});
    real(*sums)[2] = memory_allocate((size_t)(store->rows.count + store->rows.ghost_count), sizeof *sums);
    for (int64_t row = 0; row < store->rows.count; row++)
        for (Portion links = cloth_links(cloth, row); links.first < links.end; links.first++) {
            const Spring *spring = cloth_spring(cloth, links.first);
            const int64_t ends[] = {row, cloth->net->rows[links.first][0]};
            for (int end = 0; end < 2 && spring->is_edge && ends[1] != NO_NODE; end++) {
                sums[ends[end]][0] += (real)(vector_length(cloth_span(cloth, row, ends[1])) / spring->length - 1);
                sums[ends[end]][1]++;
            }
        }
    sharing_add_up(cloth->sharing, *sums, 2);
    for (int64_t row = 0; row < store->rows.count; row++)
        column_reals(cloth->display->strain, 0)[row] = sums[row][1] > 0 ? sums[row][0] / sums[row][1] : 0;
    free(sums);
    return true;
}

// Files hold places within the domain, where a cell across a periodic face would reach over all of it.
static bool crosses_face(const Cloth *cloth, int64_t from, int64_t to) {
    const Store *store = &cloth->population.store;
    for (int axis = 0; axis < cloth->dim; axis++)
        if (store->rows.period[axis] > 0 &&
            fabs(columns_show(&store->rows, store->position, axis, to) -
                 columns_show(&store->rows, store->position, axis, from)) > store->rows.period[axis] / 2)
            return true;
    return false;
}

// Returns whether the link names a cell that can be drawn.
static bool find_cell(const Cloth *cloth, int64_t row, int64_t link, int corners, int64_t cell[]) {
    const int64_t nodes[] = {row, cloth->net->rows[link][0], cloth->net->rows[link][1]};
    for (int k = 0; k < corners && k < LENGTH(nodes); k++)
        if (nodes[k] == NO_NODE || (cell[k] = column_integers(cloth->display->point)[nodes[k]]) == NO_NODE ||
            crosses_face(cloth, row, nodes[k]))
            return false;
    return corners == 3 || cloth_spring(cloth, link)->is_edge;
}

static int64_t *join(void *self, int corners, const int64_t rows[], int64_t first, int64_t count, int64_t *cell_count) {
    Cloth *cloth = self;
    Store *store = &cloth->population.store;
    const Column *point = cloth->display->point;
    for (int64_t row = 0; row < store->rows.count; row++)
        column_integers(point)[row] = NO_NODE;
    for (int64_t i = 0; i < count; i++)
        column_integers(point)[rows[i]] = first + i;
    store_refresh_ghosts(store, (const Column *[]){store->position, point, NULL});
    int64_t *cells = memory_set_aside((size_t)store->rows.links.table->count + 1, (size_t)corners * sizeof *cells);
    *cell_count = 0;
    for (const int64_t *row = rows; row < rows + count; row++)
        for (Portion links = cloth_links(cloth, *row); links.first < links.end; links.first++)
            *cell_count += find_cell(cloth, *row, links.first, corners, cells + *cell_count * corners);
    return cells;
}

Display *display_create(Cloth *cloth) {
    Columns *rows = &cloth->population.store.rows;
    Display *display = ALLOCATE(Display, 1);
    display->strain = columns_add(rows, "strain", 1, COLUMN_SHOWN);
    display->point = columns_add(rows, "point", 1, COLUMN_INTEGER | COLUMN_GHOSTED);
    display->lines = (Likeness){.corners = 2, .join = join};
    display->triangles = (Likeness){.corners = 3, .join = join};
    return display;
}

void display_declare(Cloth *cloth) {
    Population *population = &cloth->population;
    Display *display = cloth->display;
    State *state = &population->state;
    state->particles.refresh = find_strains;
    for (int i = 0; i < population->set_count; i++) {
        Set *set = &population->sets[i];
        state->particles.sets[i].likeness =
            cloth_settings(set->settings)->pattern->dim == 1 ? &display->lines : &display->triangles;
        tally_declare_potential(population, set, set->name);
        tally_declare_share(population, set, SPRINGS_NAME);
    }
}

void display_destroy(Display *display) {
    free(display);
}
