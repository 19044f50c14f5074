/* spectral.h: the CPU's table of transforms. */
#pragma once
#include "rapidity/spectral.h"

extern const rp_spectral_kernels rp_cpu_spectral_kernels;

/* Its members in transforms.c. */
rp_transform *rp_cpu_plan_transform(const rp_transform_spec *spec);
void rp_cpu_destroy_transform(rp_transform *transform);
void rp_cpu_run_transform(const rp_transform *transform, bool forward, double *data, int components,
                          int64_t component_stride);
