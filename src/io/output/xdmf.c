// The index names only the model and its fields, whose names are the program's own, so nothing needs escaping.
#include "io/output/snapshot.h"

#include <stdlib.h>
#include <string.h>

static const char ENTRY_START[] = "      <Grid Name=", ENTRY_END[] = "      </Grid>\n";
static const char TIME_START[] = "<Time Value=\"", FILE_START[] = "Format=\"HDF\">";
static const char FOOTER[] = "    </Grid>\n  </Domain>\n</Xdmf>\n";

static void print_data_item(Buffer *xml, const Snapshot *snapshot, const char *name, const char *shape, int bytes) {
    buffer_print(xml,
                 "          <DataItem Dimensions=\"%s\" NumberType=\"Float\" Precision=\"%d\" Format=\"HDF\">"
                 "%s:/%s/%s</DataItem>\n",
                 shape, bytes, snapshot_name(snapshot->number).text, snapshot->model->name, name);
}

// The counts of cells plus `extra`, slowest axis first.
static Text shape_of(const Lattice *lattice, int extra) {
    Text shape = {""};
    for (int axis = 2; axis >= 0; axis--)
        text_append(&shape, "%lld%s", (long long)lattice->cells[axis] + extra, axis ? " " : "");
    return shape;
}

// A 2D run is one layer of cells, too thin to see. ParaView's older reader draws a true 2D mesh as a line, and no
// reader finds streamlines in cells of no thickness.
static void print_geometry(Buffer *xml, const Snapshot *snapshot, const Lattice *lattice) {
    buffer_print(xml, "        <Topology TopologyType=\"3DRectMesh\" Dimensions=\"%s\"/>\n", shape_of(lattice, 1).text);
    buffer_print(xml, "        <Geometry GeometryType=\"VXVYVZ\">\n");
    for (int axis = 0; axis < lattice->dim; axis++)
        print_data_item(xml, snapshot, text_format("%c", 'x' + axis).text,
                        text_format("%lld", (long long)lattice->cells[axis] + 1).text, sizeof(double));
    const double depth = 1e-12 * lattice->spacing[0];
    if (lattice->dim == 2)
        buffer_print(xml,
                     "          <DataItem Dimensions=\"2\" NumberType=\"Float\" Precision=\"8\" Format=\"XML\">%g "
                     "%g</DataItem>\n",
                     -depth, depth);
    buffer_print(xml, "        </Geometry>\n");
}

static void print_field(Buffer *xml, const Snapshot *snapshot, const Lattice *lattice, const Field *field) {
    const bool is_vector = field->components == 3;
    const Text shape = text_format("%s%s", shape_of(lattice, 0).text, is_vector ? " 3" : "");
    buffer_print(xml, "        <Attribute Name=\"%s\" AttributeType=\"%s\" Center=\"Cell\">\n", field->name,
                 is_vector ? "Vector" : "Scalar");
    print_data_item(xml, snapshot, field->name, shape.text, snapshot->value_bytes);
    buffer_print(xml, "        </Attribute>\n");
}

bool xdmf_append(const Snapshot *snapshot, Error *error) {
    const char *name = snapshot->model->name;
    const Lattice *lattice = &snapshot->model->state->block->layout.lattice;
    const Path path = path_format("%s/%s.xdmf", snapshot->folder, name);
    const bool is_new = !file_exists(path.text);
    Buffer xml = {0};
    if (is_new)
        buffer_print(&xml,
                     "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n"
                     "    <Grid Name=\"%s\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
                     name);
    buffer_print(&xml, "%s\"%s\" GridType=\"Uniform\">\n        %s%s\"/>\n", ENTRY_START, name, TIME_START,
                 text_exact(snapshot->time).text);
    print_geometry(&xml, snapshot, lattice);
    for (int i = 0; i < snapshot->field_count; i++)
        print_field(&xml, snapshot, lattice, snapshot->fields[i]);
    buffer_print(&xml, "%s%s", ENTRY_END, FOOTER);

    const bool written = is_new ? file_write(path.text, xml.bytes, xml.length, error)
                                : file_extend(path.text, strlen(FOOTER), xml.bytes, xml.length, error);
    free(xml.bytes);
    return written;
}

static bool entry_stands(const char *entry, const char *folder, double time) {
    const char *value = strstr(entry, TIME_START), *file = strstr(entry, FILE_START);
    if (!value || !file || strtod(value + strlen(TIME_START), NULL) > time)
        return false;
    file += strlen(FILE_START);
    return file_exists(path_format("%s/%.*s", folder, (int)strcspn(file, ":"), file).text);
}

bool xdmf_rewind(const char *path, double time, Error *error) {
    size_t length;
    char *old = file_read(path, SIZE_MAX, &length, error);
    if (!old)
        return false;
    const Path folder = path_folder(path);
    const char *first = strstr(old, ENTRY_START), *end;
    Buffer xml = {0};
    for (const char *entry = first; entry && (end = strstr(entry, ENTRY_END)); entry = end + strlen(ENTRY_END))
        if (entry_stands(entry, folder.text, time))
            buffer_print(&xml, "%.*s%.*s%s", xml.length ? 0 : (int)(first - old), old, (int)(end - entry), entry,
                         ENTRY_END);
    const bool has_entries = xml.length > 0;
    buffer_print(&xml, "%s", FOOTER);
    const bool done = has_entries ? file_write(path, xml.bytes, xml.length, error) : file_remove(path, error);
    free(xml.bytes);
    free(old);
    return done;
}
