// What one rank sends. The same counts are taken during a run and worked out beforehand for any rank count.
#pragma once

typedef struct {
    double messages, bytes, reductions;
} Traffic;

static inline void traffic_add(Traffic *total, Traffic part, double times) {
    total->messages += times * part.messages;
    total->bytes += times * part.bytes;
    total->reductions += times * part.reductions;
}

// For work that iterates: per step or solve, and for each iteration on top of that.
typedef struct {
    Traffic fixed, per_iteration;
} TrafficPlan;
