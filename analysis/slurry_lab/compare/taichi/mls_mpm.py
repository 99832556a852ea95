"""MLS-MPM (Hu et al. 2018) for Taichi's CPU back end. It runs in Taichi's Python, and imports nothing of this package.

It reads a job from a JSON file, and prints the seconds per step and the last mean square speed. Lengths are in cells
and times in steps, and each particle has unit mass.

One pass over the particles ends a step and begins the next, so velocities and their gradients are never stored. The
particles are in the order of their cells. With `private_grids` each thread adds to a grid of its own, without atomics.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import taichi as ti
from taichi.math import ivec3, mat3, vec3, vec4

Job = dict[str, Any]  # see Block.job

FLOOR = 1  # its nodes' index; one layer lies below


@ti.func
def weights(offset: vec3) -> mat3:
    """A row for each of three nodes, and a column for each axis."""
    return ti.Matrix.rows([0.5 * (1.5 - offset) ** 2, 0.75 - (offset - 1) ** 2, 0.5 * (offset - 0.5) ** 2])


@ti.func
def eigen(a: mat3) -> tuple[vec3, mat3]:
    """Values and axes of a symmetric matrix, by Jacobi's rotations. ti.svd is slow, and ti.sym_eig fails in floats."""
    values, axes = vec3(a[0, 0], a[1, 1], a[2, 2]), ti.Matrix.identity(float, 3)
    off = vec3(a[1, 2], a[0, 2], a[0, 1])  # each by the index that it lacks
    while off.norm_sqr() > 1e-10:
        for p, q, r in ti.static(((0, 1, 2), (1, 2, 0), (2, 0, 1))):
            gap = values[q] - values[p]
            root = ti.sqrt(gap**2 + 4 * off[r] ** 2 + 1e-30)
            tangent = 2 * off[r] / (gap + ti.select(gap < 0, -root, root))
            cosine = ti.rsqrt(1 + tangent**2)
            sine = tangent * cosine
            values[p], values[q] = values[p] - tangent * off[r], values[q] + tangent * off[r]
            off[q], off[p], off[r] = cosine * off[q] - sine * off[p], sine * off[q] + cosine * off[p], 0
            first, second = axes[:, p], axes[:, q]
            axes[:, p], axes[:, q] = cosine * first - sine * second, sine * first + cosine * second
    return values, axes


@ti.func
def with_eigenvalues(axes: mat3, values: vec3) -> mat3:
    return ti.Matrix.cols([axes[:, i] * values[i] for i in ti.static(range(3))]) @ axes.transpose()


@ti.data_oriented
class Simulation:
    def __init__(self, job: Job) -> None:
        self.mu, self.lame, self.cone = job["mu"], job["lambda"], job["cone"]
        self.gravity, self.nodes, self.threads = job["gravity"], tuple(job["nodes"]), job["threads"]
        self.private = job["private_grids"]
        self.grids = self.threads if self.private else 1
        self.count = 8 * job["side"] ** 3
        state = {"x": vec3, "strain": mat3} | ({"gain": float} if self.cone else {})
        self.particles = ti.Struct.field(state, shape=self.count)
        self.velocity = ti.Vector.field(4, float, shape=self.nodes)  # and mass
        self.momentum = ti.Vector.field(4, float, shape=(self.grids, *self.nodes))  # and mass

    @ti.func
    def gather(self, x: vec3) -> tuple[vec3, mat3]:
        """The sums run along one axis after the other."""
        base = ti.cast(x - 0.5, int)
        offset = x - base
        w = weights(offset)
        v, along_x, along_y, along_z = vec4(0), vec4(0), vec4(0), vec4(0)
        for i in ti.static(range(3)):
            plane, plane_y, plane_z = vec4(0), vec4(0), vec4(0)
            for j in ti.static(range(3)):
                row, row_z = vec4(0), vec4(0)
                for k in ti.static(range(3)):
                    share = w[k, 2] * self.velocity[base + ivec3(i, j, k)]
                    row += share
                    row_z += k * share
                plane += w[j, 1] * row
                plane_y += j * w[j, 1] * row
                plane_z += w[j, 1] * row_z
            v += w[i, 0] * plane
            along_x += i * w[i, 0] * plane
            along_y += w[i, 0] * plane_y
            along_z += w[i, 0] * plane_z
        return v.xyz, 4 * (ti.Matrix.cols([along_x.xyz, along_y.xyz, along_z.xyz]) - v.xyz.outer_product(offset))

    @ti.func
    def scatter(self, grid: int, x: vec3, v: vec3, slope: mat3) -> None:
        base = ti.cast(x - 0.5, int)
        offset = x - base
        w = weights(offset)
        corner = vec4(v - slope @ offset, 1)
        for i, j, k in ti.static(ti.ndrange(3, 3, 3)):
            value = corner + i * vec4(slope[:, 0], 0) + j * vec4(slope[:, 1], 0) + k * vec4(slope[:, 2], 0)
            node, share = base + ivec3(i, j, k), w[i, 0] * w[j, 1] * w[k, 2] * value
            if ti.static(self.private):
                self.momentum[grid, node] = self.momentum[grid, node] + share
            else:
                self.momentum[grid, node] += share

    @ti.func
    def neo_hookean(self, p: int, increment: mat3) -> mat3:
        """The strain is the deformation gradient. Returns Kirchhoff's stress."""
        f, identity = increment @ self.particles[p].strain, ti.Matrix.identity(float, 3)
        self.particles[p].strain = f
        return self.mu * (f @ f.transpose() - identity) + self.lame * ti.log(f.determinant()) * identity

    @ti.func
    def drucker_prager(self, p: int, increment: mat3) -> mat3:
        """The strain is the elastic F Fᵀ, and Hencky's returns to the cone. Volume gained at the apex is given back."""
        identity = ti.Matrix.identity(float, 3)
        trial = increment @ self.particles[p].strain @ increment.transpose()
        excess, axes = eigen(trial - identity)
        hencky = 0.5 * ti.log(1 + excess)
        deviator, dilation = hencky - hencky.sum() / 3, hencky.sum() + self.particles[p].gain
        self.particles[p].gain = ti.max(dilation, 0)
        dilation = ti.min(dilation, 0)
        hencky = deviator * ti.min(1, -self.cone * dilation / (deviator.norm() + 1e-20)) + dilation / 3
        self.particles[p].strain = identity + with_eigenvalues(axes, ti.exp(2 * hencky) - 1)
        return with_eigenvalues(axes, 2 * self.mu * hencky + self.lame * dilation)

    @ti.func
    def advance(self, grid: int, p: int) -> None:
        v, gradient = self.gather(self.particles[p].x)
        x, increment = self.particles[p].x + v, gradient + ti.Matrix.identity(float, 3)
        self.particles[p].x = x
        if ti.static(self.cone):
            self.scatter(grid, x, v, gradient - 4 * self.drucker_prager(p, increment))
        else:
            self.scatter(grid, x, v, gradient - 4 * self.neo_hookean(p, increment))

    @ti.kernel
    def solve_nodes(self):
        """As in Slurry, the floor stops its own node, and by equal impulses the mean of the two beside it."""
        for i, j in ti.ndrange(self.nodes[0], self.nodes[1]):
            for k in range(self.nodes[2]):
                total = vec4(0)
                for grid in ti.static(range(self.grids)):
                    total += self.momentum[grid, i, j, k]
                    self.momentum[grid, i, j, k] = vec4(0)
                self.velocity[i, j, k] = vec4(total.xyz / ti.max(total.w, 1e-30) - vec3(0, 0, self.gravity), total.w)
            below, above = self.velocity[i, j, FLOOR - 1], self.velocity[i, j, FLOOR + 1]
            approach = ti.min(below.z + above.z, 0) / ti.max(below.w + above.w, 1e-30)
            self.velocity[i, j, FLOOR - 1].z = below.z - approach * above.w
            self.velocity[i, j, FLOOR + 1].z = above.z - approach * below.w
            self.velocity[i, j, FLOOR].z = ti.max(self.velocity[i, j, FLOOR].z, 0)

    @ti.kernel
    def move_particles(self):
        if ti.static(self.private):
            ti.loop_config(block_dim=1)
            for thread in range(self.threads):
                share = (self.count + self.threads - 1) // self.threads
                for p in range(thread * share, ti.min((thread + 1) * share, self.count)):
                    self.advance(thread, p)
        else:
            for p in range(self.count):
                self.advance(0, p)

    @ti.kernel
    def seed(self, side: int, corner: vec3, velocity: vec3, gradient: mat3):
        """Eight to a cell. The velocity is that at the corner."""
        ti.loop_config(serialize=True)
        for p in range(self.count):
            cell, part = p // 8, ivec3(p // 4 % 2, p // 2 % 2, p % 2)
            offset = ivec3(cell // side**2, cell // side % side, cell % side) + 0.25 + 0.5 * part
            x = corner + FLOOR + offset
            self.particles[p].x, self.particles[p].strain = x, ti.Matrix.identity(float, 3)
            self.scatter(0, x, velocity + gradient @ offset, gradient)

    @ti.kernel
    def mean_square_speed(self) -> ti.f64:
        total = ti.f64(0.0)
        for p in range(self.count):
            v, _ = self.gather(self.particles[p].x)
            total += ti.cast(v.norm_sqr(), ti.f64)
        return total / self.count

    def step(self) -> None:
        self.move_particles()
        self.solve_nodes()


def main(job: Job) -> None:
    """The first two steps compile the kernels, and are not timed."""
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # or it calls its makers' server
    ti.init(ti.cpu, cpu_max_num_threads=job["threads"], fast_math=True, offline_cache_file_path=job["cache"])
    simulation = Simulation(job)
    simulation.seed(job["side"], vec3(job["corner"]), vec3(job["velocity"]), mat3(job["gradient"]))
    simulation.solve_nodes()
    simulation.step()
    ti.sync()
    start = time.perf_counter()
    for _ in range(job["steps"] - 2):
        simulation.step()
    ti.sync()
    seconds = (time.perf_counter() - start) / (job["steps"] - 2)
    print(json.dumps({"seconds": seconds, "mean_square_speed": simulation.mean_square_speed()}))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
