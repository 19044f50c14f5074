/* transport.h: the CPU's kernels for the transport mode. */
#pragma once
#include "rapidity/transport.h"

extern const rp_transport_kernels rp_cpu_transport_kernels;
