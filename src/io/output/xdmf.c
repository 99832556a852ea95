#include "io/output/xdmf.h"

#include <stdlib.h>
#include <string.h>

static const char HEADER[] = "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n";
static const char ENTRY_START[] = "      <Grid Name=", ENTRY_END[] = "      </Grid>\n";
static const char TIME_START[] = "<Time Value=\"", FILE_START[] = "Format=\"HDF\">";
static const char FOOTER[] = "    </Grid>\n  </Domain>\n</Xdmf>\n";

static void print_data_item(XdmfGrid *grid, const char *name, const char *shape, const char *type, int bytes) {
    buffer_print(&grid->xml,
                 "          <DataItem Dimensions=\"%s\" NumberType=\"%s\" Precision=\"%d\" %s%s:/%s%s/%s</DataItem>\n",
                 shape, type, bytes, FILE_START, grid->file, grid->group, grid->suffix ? grid->suffix : "", name);
}

// One point's values, in the index itself.
static void print_zeros(XdmfGrid *grid, int count, const char *shape, const char *type, int bytes) {
    buffer_print(
        &grid->xml,
        "          <DataItem Dimensions=\"%s\" NumberType=\"%s\" Precision=\"%d\" Format=\"XML\">%.*s</DataItem>\n",
        shape, type, bytes, 2 * count - 1, "0 0 0 0 0 0");
}

// The counts of cells plus `extra`, slowest axis first.
static Text shape_of(Box cells, int extra) {
    Text shape = {""};
    for (int axis = 2; axis >= 0; axis--)
        text_append(&shape, "%lld%s", (long long)cells.high[axis] + extra, axis ? " " : "");
    return shape;
}

// A 2D run is one layer of cells, too thin to see. ParaView's older reader draws a true 2D mesh as a line, and no
// reader finds streamlines in cells of no thickness.
void xdmf_set_region(XdmfGrid *grid, const Region *region) {
    const Box cells = region_shape(region);
    Buffer *xml = &grid->xml;
    grid->shape = shape_of(cells, 0);
    buffer_print(xml, "        <Topology TopologyType=\"3DRectMesh\" Dimensions=\"%s\"/>\n", shape_of(cells, 1).text);
    buffer_print(xml, "        <Geometry GeometryType=\"VXVYVZ\">\n");
    for (int axis = 0; axis < region->lattice.dim; axis++)
        print_data_item(grid, text_format("%c", 'x' + axis).text,
                        text_format("%lld", (long long)cells.high[axis] + 1).text, "Float", sizeof(double));
    const double depth = 1e-12 * region->lattice.spacing[0];
    if (region->lattice.dim == 2)
        buffer_print(xml,
                     "          <DataItem Dimensions=\"2\" NumberType=\"Float\" Precision=\"8\" Format=\"XML\">%g "
                     "%g</DataItem>\n",
                     -depth, depth);
    buffer_print(xml, "        </Geometry>\n");
}

static void print_cells(XdmfGrid *grid, const char *type, int64_t cells, int corners, const char *shape, int bytes) {
    buffer_print(&grid->xml,
                 "        <Topology TopologyType=\"%s\" NumberOfElements=\"%lld\" NodesPerElement=\"%d\">\n", type,
                 (long long)cells, corners);
    print_data_item(grid, CELLS_DATASET, shape, "Int", bytes);
    buffer_print(&grid->xml, "        </Topology>\n");
}

static void print_positions(XdmfGrid *grid, int64_t points, int bytes) {
    buffer_print(&grid->xml, "        <Geometry GeometryType=\"XYZ\">\n");
    print_data_item(grid, "position", text_format("%lld 3", (long long)points).text, "Float", bytes);
    buffer_print(&grid->xml, "        </Geometry>\n");
}

void xdmf_set_cells(XdmfGrid *grid, int64_t points, int64_t cells, int corners, int position_bytes, int cell_bytes) {
    const char *type = corners == 2 ? "Polyline" : corners == 3 ? "Triangle" : "Polygon";
    grid->shape = text_format("%lld", (long long)points);
    grid->is_on_points = true;
    print_cells(grid, type, cells, corners, text_format("%lld %d", (long long)cells, corners).text, cell_bytes);
    print_positions(grid, points, position_bytes);
}

void xdmf_set_surface(XdmfGrid *grid, int64_t points, int64_t cells, int corners) {
    xdmf_set_cells(grid, points, cells, corners, sizeof(double), sizeof(int64_t));
}

// After an array of no length, ParaView's older reader loses the next frame, and its newer ones crash when they come
// back to it. So no points are shown as one that is in no cell.
static void set_no_points(XdmfGrid *grid, int position_bytes) {
    grid->shape = text_format("1");
    grid->is_empty = true;
    buffer_print(&grid->xml,
                 "        <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"0\" NodesPerElement=\"1\"/>\n"
                 "        <Geometry GeometryType=\"XYZ\">\n");
    print_zeros(grid, 3, "1 3", "Float", position_bytes);
    buffer_print(&grid->xml, "        </Geometry>\n");
}

void xdmf_set_points(XdmfGrid *grid, int64_t count, int position_bytes, int cell_bytes) {
    grid->is_on_points = true;
    if (count == 0) {
        set_no_points(grid, position_bytes);
        return;
    }
    grid->shape = text_format("%lld", (long long)count);
    print_cells(grid, "Polyvertex", count, 1, grid->shape.text, cell_bytes);
    print_positions(grid, count, position_bytes);
}

static void print_attribute(XdmfGrid *grid, const char *name, int components, const char *type, int bytes) {
    static const char *const KINDS[] = {[1] = "Scalar", [3] = "Vector", [4] = "Matrix", [6] = "Tensor6"};
    const int width = components == 2 ? 3 : components;
    buffer_print(&grid->xml, "        <Attribute Name=\"%s\" AttributeType=\"%s\" Center=\"%s\">\n", name, KINDS[width],
                 grid->is_on_points ? "Node" : "Cell");
    const Text shape = width > 1 ? text_format("%s %d", grid->shape.text, width) : grid->shape;
    if (grid->is_empty)
        print_zeros(grid, width, shape.text, type, bytes);
    else
        print_data_item(grid, name, shape.text, type, bytes);
    buffer_print(&grid->xml, "        </Attribute>\n");
}

void xdmf_add_field(XdmfGrid *grid, const char *name, int components, int value_bytes) {
    print_attribute(grid, name, components, "Float", value_bytes);
}

void xdmf_add_integers(XdmfGrid *grid, const char *name, int components) {
    print_attribute(grid, name, components, "Int", sizeof(int64_t));
}

// `time` is the line that gives it, if any.
static void print_entry(Buffer *xml, XdmfGrid *grid, const char *time) {
    buffer_print(xml, "%s\"%s\" GridType=\"Uniform\">\n%s%s%s", ENTRY_START, grid->name, time, grid->xml.bytes,
                 ENTRY_END);
    free(grid->xml.bytes);
}

bool xdmf_append(XdmfGrid *grid, const char *folder, double time, Error *error) {
    const Path path = path_format("%s/%s.xdmf", folder, grid->name);
    const bool is_new = !file_exists(path.text);
    Buffer xml = {0};
    if (is_new)
        buffer_print(&xml, "%s    <Grid Name=\"%s\" GridType=\"Collection\" CollectionType=\"Temporal\">\n", HEADER,
                     grid->name);
    print_entry(&xml, grid, text_format("        %s%s\"/>\n", TIME_START, text_exact(time).text).text);
    buffer_print(&xml, "%s", FOOTER);
    const bool written = is_new ? file_write(path.text, xml.bytes, xml.length, error)
                                : file_extend(path.text, strlen(FOOTER), xml.bytes, xml.length, error);
    free(xml.bytes);
    return written;
}

bool xdmf_write_timeless(XdmfGrid *grid, const char *folder, Error *error) {
    Buffer xml = {0};
    buffer_print(&xml, "%s", HEADER);
    print_entry(&xml, grid, "");
    buffer_print(&xml, "  </Domain>\n</Xdmf>\n");
    const bool written = file_write(path_format("%s/%s.xdmf", folder, grid->name).text, xml.bytes, xml.length, error);
    free(xml.bytes);
    return written;
}

static bool entry_stands(const char *entry, const char *end, const char *folder, double time) {
    const char *value = strstr(entry, TIME_START), *file = strstr(entry, FILE_START);
    if (!value || strtod(value + strlen(TIME_START), NULL) > time)
        return false;
    if (!file || file > end) // it has no points, and so names no file
        return true;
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
        if (entry_stands(entry, end, folder.text, time))
            buffer_print(&xml, "%.*s%.*s%s", xml.length ? 0 : (int)(first - old), old, (int)(end - entry), entry,
                         ENTRY_END);
    const bool has_entries = xml.length > 0;
    buffer_print(&xml, "%s", FOOTER);
    const bool done = has_entries ? file_write(path, xml.bytes, xml.length, error) : file_remove(path, error);
    free(xml.bytes);
    free(old);
    return done;
}
