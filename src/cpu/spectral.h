/* spectral.h: the CPU's table of transforms. */
#pragma once
#include "rapidity/spectral.h"

extern const rp_spectral_kernels rp_cpu_spectral_kernels;

/* Its members in transforms.c and mode_sweeps.c. */
rp_transform *rp_cpu_plan_transform(const rp_transform_spec *spec);
void rp_cpu_destroy_transform(rp_transform *transform);
void rp_cpu_run_transform(const rp_transform *transform, bool forward, double *data, int components,
                          int64_t component_stride);
void rp_cpu_apply_to_modes(const rp_transform *transform, const struct rp_mode_arrays *arrays,
                           const struct rp_mode_op *op);

/* The part of a Fourier transform that is left to the ops on its modes. In one dimension its length is 1. */
const struct rp_lane_fft *rp_cpu_last_fft(const rp_transform *transform);
