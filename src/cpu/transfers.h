/* transfers.h: the CPU's entry for rp_device.transfer. */
#pragma once
#include "rapidity/device.h"

void rp_cpu_transfer(rp_device *device, const rp_transfer_list *list, double *to, const double *from,
                     const double *received, bool add);
