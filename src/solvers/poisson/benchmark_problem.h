// The Poisson problems that the benchmark and the tests share. Each is a function of the cell counts alone, on cubic
// cells, with a seeded random right-hand side.
#pragma once

#include "solvers/poisson/poisson.h"

typedef enum {
    PROBLEM_BOX,       // Neumann walls, and Dirichlet at x_max
    PROBLEM_OBSTACLES, // the same, with a bed of spheres, a tilted plate of no thickness and a sealed pocket
    PROBLEM_SURFACE,   // a wavy pool with drops above it, in a closed box; the air is fixed
} ProblemKind;

// NULL past the last.
const char *benchmark_problem_name(int kind);

typedef struct {
    PoissonProblem problem;
    real *b;
    float *weights[3];
    bool *fixed;
} BenchmarkProblem;

// The longest side has length 1. In 2D, cells[2] is 1.
Lattice benchmark_lattice(int dim, const int64_t cells[3]);

// Collective. The block must outlive the problem.
BenchmarkProblem benchmark_problem_create(ProblemKind kind, Team *team, const Block *block);
void benchmark_problem_destroy(BenchmarkProblem *benchmark);
