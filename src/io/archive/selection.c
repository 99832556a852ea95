#include "io/archive/selection.h"

#include "core/memory.h"

#include <stdlib.h>

static Selection list_rows(const Model *model, int set) {
    const Particles *particles = &model->state->particles;
    Selection selection = {model, set, memory_set_aside((size_t)particles->table->count + 1, sizeof(int64_t))};
    for (int64_t row = 0; row < particles->table->count; row++)
        if (selection_is_member(model, set, row))
            selection.rows[selection.share.count++] = row;
    return selection;
}

Selection selection_of_all(Team *team, const Model *model, int set) {
    Selection selection = list_rows(model, set);
    selection.share = writer_share_rows(team, selection.share.count);
    return selection;
}

static bool lies_within(const Columns *table, const Column *position, int64_t row, const Extent *extent) {
    for (int axis = 0; axis < position->components; axis++) {
        const double coordinate = columns_show(table, position, axis, row);
        if (coordinate < extent->low[axis] || coordinate > extent->high[axis])
            return false;
    }
    return true;
}

Selection selection_list_present(const Model *model, int set, const Extent *extent) {
    const Particles *particles = &model->state->particles;
    const Column *position = columns_find(particles->table, "position");
    Selection selection = list_rows(model, set);
    int64_t kept = 0;
    for (int64_t i = 0; i < selection.share.count; i++) {
        const int64_t row = selection.rows[i];
        if (!selection_has_left(model, row) && (!extent || lies_within(particles->table, position, row, extent)))
            selection.rows[kept++] = row;
    }
    selection.share.count = kept;
    return selection;
}

Selection selection_of_present(Team *team, const Model *model, int set, const Extent *extent) {
    Selection selection = selection_list_present(model, set, extent);
    selection.share = writer_share_rows(team, selection.share.count);
    return selection;
}

void selection_destroy(Selection *selection) {
    free(selection->rows);
    selection->rows = NULL;
}

void selection_begin_group(const Selection *selection, Writer *writer) {
    const Particles *particles = &selection->model->state->particles;
    writer_begin_group(writer, particles->sets[selection->set].name);
    writer_add_attribute(writer, DIMENSION_ATTRIBUTE, H5T_NATIVE_INT,
                         &columns_find(particles->table, "position")->components);
    if (particles->sets[selection->set].density > 0)
        writer_add_attribute(writer, DENSITY_ATTRIBUTE, H5T_NATIVE_DOUBLE, &particles->sets[selection->set].density);
}
