// The forms in which programs write STL and OBJ files, and the ways in which those go wrong.
#include "scene/soup.h"
#include "support/support.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const Bounds BLOCK = {{{0.1, 0.2, 0.3}}, {{2.1, 1.2, 1.4}}};

static double block(Vector point) {
    return box_distance(BLOCK, point);
}

static Buffer text(const char *contents) {
    Buffer file = {0};
    buffer_print(&file, "%s", contents);
    return file;
}

static Buffer block_file(Buffer (*write)(Soup *)) {
    Soup soup = {0};
    soup_add_box(&soup, BLOCK, 1);
    return write(&soup);
}

TEST(a_binary_file_may_be_padded_or_leave_its_count_at_zero) {
    Buffer padded = block_file(soup_as_binary), uncounted = block_file(soup_as_binary);
    padded.length += 2;
    memset(uncounted.bytes + 80, 0, 4);
    check_mesh(mesh_of("PART.STL", padded, &AS_IT_IS), BLOCK, block, 1e-6);
    check_mesh(mesh_of("part.stl", uncounted, &AS_IT_IS), BLOCK, block, 1e-6);
}

TEST(a_text_file_may_have_capitals_crlf_and_a_solid_for_each_face) {
    Buffer file = text("\xef\xbb\xbf");
    for (int face = 0; face < 6; face++) {
        Soup soup = {0};
        soup_add_face(&soup, BLOCK, face, 1);
        const Buffer solid = soup_as_text(&soup);
        for (size_t i = 0; i < solid.length; i++)
            buffer_print(&file, "%s%c", solid.bytes[i] == '\n' ? "\r" : "", toupper(solid.bytes[i]));
        free(solid.bytes);
    }
    check_mesh(mesh_of("part.stl", file, &AS_IT_IS), BLOCK, block, 1e-6);
}

TEST(map_coordinates_keep_their_digits) {
    const Vector far = {{512345, 5412345, 0}};
    Soup soup = {0};
    soup_add_box(&soup, (Bounds){vector_step(BLOCK.low, 1, far), vector_step(BLOCK.high, 1, far)}, 3);
    const MeshSettings back = {.scale = {1, 1, 1}, .offset = {-far.at[0], -far.at[1], 0}};
    check_mesh(mesh_of("site.stl", soup_as_text(&soup), &back), BLOCK, block, 1e-6);
}

// An L in the x-y plane, one unit high.
static double corner_piece(Vector point) {
    const double whole = box_distance((Bounds){{{0, 0, 0}}, {{2, 2, 1}}}, point);
    const double notch = box_distance((Bounds){{{1, 1, -9}}, {{9, 9, 9}}}, point);
    const double arms = fmin(box_distance((Bounds){{{0, 0, 0}}, {{2, 1, 1}}}, point),
                             box_distance((Bounds){{{0, 0, 0}}, {{1, 2, 1}}}, point));
    return arms > 0 ? arms : fmax(whole, -notch);
}

TEST(an_obj_file_may_have_concave_polygons_groups_and_materials) {
    const Buffer file =
        text("# an L\r\nmtllib absent.mtl\no piece\n"
             "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv +2. 0 0 1.0\n"
             "v 2 1 1 0.5 0.5 0.5\nv 1 1 1\nv 1 2 1\nv 0 2 1\nv 0 0 1\nv .2e1 0 1\nv 9 9 9\n"
             "vt 0 0\nvn 0 0 1\ng ends\nusemtl steel\nf 6 5 4 3 2 1\nf 7/1/1 8/1/1 9/1/1 \\\n 10/1/1 11/1/1 12/1/1\n"
             "g sides\ns off\nl 1 13\nf 1//1 2//1 8//1 7//1 # a quad\nf 2 3 9 8\nf 3 4 10 9\nf 4 5 11 10\n"
             "f 5 6 12 11\nf -8 -13 -7 -2");
    check_mesh(mesh_of("piece.obj", file, &AS_IT_IS), (Bounds){{{0, 0, 0}}, {{2, 2, 1}}}, corner_piece, 1e-6);
}

TEST(a_file_cut_short_anywhere_is_refused) {
    for (int is_text = 0; is_text < 2; is_text++)
        for (size_t length = 0;; length += 7) {
            describe_case("%zu bytes", length);
            Buffer file = block_file(is_text ? soup_as_text : soup_as_binary);
            if (length + strlen(" part\n") >= file.length) {
                free(file.bytes);
                break;
            }
            file.length = length;
            check_refused("part.stl", file, &AS_IT_IS, length < 84 ? "" : "cut short");
        }
}

TEST(faults_are_named) {
    const char *const cases[][3] = {
        {"part.step", "solid", "must end in .stl or .obj"},
        {"part.stl", "", "empty"},
        {"part.stl", "solid a\nendsolid a\n", "no triangles"},
        {"part.stl", "<html>", "does not start with 'solid'"},
        {"part.stl", "solid\nfacet\nvertex 0 0 1,5\n", "line 3: expected a coordinate, found '1,5'"},
        {"part.stl", "solid\nfacet\nvertex 0 nan 0\n", "line 3: expected a coordinate, found 'nan'"},
        {"part.stl", "solid\nfacet\nvertex 0 0 0\nendfacet\n", "line 4: expected a vertex"},
        {"part.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\n", "no triangles"},
        {"part.obj", "v 0 0\nv 1 0 0\n", "line 1: expected a coordinate, found nothing"},
        {"part.obj", "v 0 0 0\nv 1 0 0\nf 1 2 3\n", "line 3: expected one of the 2 vertices so far, found '3'"},
        {"part.obj", "v 0 0 0\nv 1 0 0\nf 1 2\n", "line 3: expected three vertices or more"},
        {"part.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "none of its triangles has an area"},
        {"part.obj", "v 0 0 0\nf 1 1 1\n", "none of its triangles has an area"},
        {"part.obj", "surf 0 1 0 1 1 2 3 4\n", "free-form"},
    };
    for (int n = 0; n < LENGTH(cases); n++)
        check_refused(cases[n][0], text(cases[n][1]), &AS_IT_IS, cases[n][2]);
    const Buffer file = block_file(soup_as_binary);
    memcpy(file.bytes + 146, &(float){NAN}, sizeof(float));
    check_refused("part.stl", file, &AS_IT_IS, "triangle 2 has a vertex that is not finite");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_binary_file_may_be_padded_or_leave_its_count_at_zero),
        cmocka_unit_test(a_text_file_may_have_capitals_crlf_and_a_solid_for_each_face),
        cmocka_unit_test(map_coordinates_keep_their_digits),
        cmocka_unit_test(an_obj_file_may_have_concave_polygons_groups_and_materials),
        cmocka_unit_test(a_file_cut_short_anywhere_is_refused),
        cmocka_unit_test(faults_are_named),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
