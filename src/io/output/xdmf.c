// The index names only the model and its fields, whose names are the program's own, so nothing needs escaping.
#include "io/output/snapshot.h"

#include <stdlib.h>
#include <string.h>

static const char FOOTER[] = "    </Grid>\n  </Domain>\n</Xdmf>\n";

static void print_data_item(Buffer *xml, const Snapshot *snapshot, const char *name, const char *shape, int bytes) {
    buffer_print(xml,
                 "          <DataItem Dimensions=\"%s\" NumberType=\"Float\" Precision=\"%d\" Format=\"HDF\">"
                 "%s:/%s/%s</DataItem>\n",
                 shape, bytes, snapshot_name(snapshot).text, snapshot->model->name, name);
}

static void print_geometry(Buffer *xml, const Snapshot *snapshot, const Lattice *lattice) {
    // A single plane of points makes ParaView treat a 2D run as a surface, on which streamlines and contours work.
    const long long points[3] = {lattice->cells[0] + 1, lattice->cells[1] + 1,
                                 lattice->dim == 3 ? lattice->cells[2] + 1 : 1};
    buffer_print(xml, "        <Topology TopologyType=\"3DRectMesh\" Dimensions=\"%lld %lld %lld\"/>\n", points[2],
                 points[1], points[0]);
    buffer_print(xml, "        <Geometry GeometryType=\"VXVYVZ\">\n");
    for (int axis = 0; axis < (lattice->dim == 3 ? 3 : 2); axis++)
        print_data_item(xml, snapshot, (char[]){"xyz"[axis], '\0'}, text_format("%lld", points[axis]).text, 8);
    if (lattice->dim == 2)
        buffer_print(xml, "          <DataItem Dimensions=\"1\" NumberType=\"Float\" Precision=\"8\" Format=\"XML\">"
                          "0</DataItem>\n");
    buffer_print(xml, "        </Geometry>\n");
}

static void print_field(Buffer *xml, const Snapshot *snapshot, const Lattice *lattice, const Field *field) {
    const bool is_vector = field->components == 3;
    const Text shape = text_format("%lld %lld %lld%s", (long long)lattice->cells[2], (long long)lattice->cells[1],
                                   (long long)lattice->cells[0], is_vector ? " 3" : "");
    buffer_print(xml, "        <Attribute Name=\"%s\" AttributeType=\"%s\" Center=\"Cell\">\n", field->name,
                 is_vector ? "Vector" : "Scalar");
    print_data_item(xml, snapshot, field->name, shape.text, snapshot->value_bytes);
    buffer_print(xml, "        </Attribute>\n");
}

bool xdmf_append(const Snapshot *snapshot, Error *error) {
    const char *name = snapshot->model->name;
    const Lattice *lattice = &snapshot->model->state->block->layout.lattice;
    Buffer xml = {0};
    if (snapshot->number == 0)
        buffer_print(&xml,
                     "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n"
                     "    <Grid Name=\"%s\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
                     name);
    buffer_print(&xml, "      <Grid Name=\"%s\" GridType=\"Uniform\">\n        <Time Value=\"%s\"/>\n", name,
                 text_exact(snapshot->time).text);
    print_geometry(&xml, snapshot, lattice);
    for (int i = 0; i < snapshot->field_count; i++)
        print_field(&xml, snapshot, lattice, snapshot->fields[i]);
    buffer_print(&xml, "      </Grid>\n%s", FOOTER);

    const Path path = path_format("%s/%s.xdmf", snapshot->folder, name);
    const bool written = snapshot->number == 0 ? file_write(path.text, xml.bytes, xml.length, error)
                                               : file_extend(path.text, strlen(FOOTER), xml.bytes, xml.length, error);
    free(xml.bytes);
    return written;
}
