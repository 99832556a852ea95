// Steps a cloth as one of Bullet's soft bodies, with nothing to collide with. Prints the seconds of a step.
//
// The arguments are those that main lists. NODES is a file of Node, LINKS one of Link in the order in which they are
// solved, and FRAMES gets the positions of all nodes after every EVERY steps.
#include <BulletSoftBody/btSoftBody.h>
#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

static_assert(sizeof(btScalar) == sizeof(float), "the comparison is in single precision");

struct Node {
    float position[3], mass; // none if it is pinned
};

struct Link {
    int32_t ends[2];
};

// With bounds this wide no node ever leaves its own, so Bullet need not rebuild its tree of them.
static const float MARGIN = 1000;
static const float BURST = 20; // times a link's length

template <typename Row> static std::vector<Row> read_rows(const char *path) {
    std::ifstream file(path, std::ios::binary);
    std::vector<Row> rows;
    for (Row row; file.read(reinterpret_cast<char *>(&row), sizeof row);)
        rows.push_back(row);
    return rows;
}

// It has no faces, which would only cost it their normals.
static void weave(btSoftBody &cloth, const std::vector<Node> &nodes, const std::vector<Link> &links) {
    cloth.getCollisionShape()->setMargin(MARGIN);
    cloth.m_cfg.collisions = 0;
    for (const Node &node : nodes)
        cloth.appendNode(btVector3(node.position[0], node.position[1], node.position[2]), node.mass);
    for (const Link &link : links)
        cloth.appendLink(link.ends[0], link.ends[1]);
    btSoftBodyHelpers::ReoptimizeLinkOrder(&cloth); // the same result, with independent links side by side
}

// What btSoftRigidDynamicsWorld does to a soft body, without its search for collisions. Returns the seconds.
static double take_step(btSoftBody &cloth, int substeps, float dt) {
    const auto start = std::chrono::steady_clock::now();
    for (int substep = 0; substep < substeps; substep++) {
        cloth.predictMotion(dt / static_cast<float>(substeps));
        cloth.solveConstraints();
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Some orders of the links are unstable, and such a run would take minutes to end.
static bool has_burst(const btSoftBody &cloth) {
    for (int link = 0; link < cloth.m_links.size(); link++) {
        const btSoftBody::Link &each = cloth.m_links[link];
        if (!(each.m_n[0]->m_x.distance(each.m_n[1]->m_x) < BURST * each.m_rl))
            return true;
    }
    return false;
}

int main(int argc, char **argv) {
    enum { NODES = 1, LINKS, FRAMES, STEPS, EVERY, SUBSTEPS, ITERATIONS, DT, GRAVITY, WORDS };
    if (argc != WORDS)
        return EXIT_FAILURE;
    btSoftBodyWorldInfo world;
    world.m_gravity = btVector3(0, 0, -std::stof(argv[GRAVITY]));
    btSoftBody cloth(&world, 0, nullptr, nullptr);
    weave(cloth, read_rows<Node>(argv[NODES]), read_rows<Link>(argv[LINKS]));
    cloth.m_cfg.piterations = std::stoi(argv[ITERATIONS]);

    std::ofstream frames(argv[FRAMES], std::ios::binary);
    const int steps = std::stoi(argv[STEPS]), every = std::stoi(argv[EVERY]);
    double seconds = 0;
    for (int step = 1; step <= steps; step++) {
        seconds += take_step(cloth, std::stoi(argv[SUBSTEPS]), std::stof(argv[DT]));
        if (has_burst(cloth)) {
            std::puts("the cloth burst");
            return EXIT_FAILURE;
        }
        for (int node = 0; node < cloth.m_nodes.size() && step % every == 0; node++)
            frames.write(reinterpret_cast<const char *>(cloth.m_nodes[node].m_x.m_floats), 3 * sizeof(float));
    }
    std::printf("%.9g\n", seconds / steps);
    return frames.flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
