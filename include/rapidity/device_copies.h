/* device_copies.h: hands arrays and expressions to kernels, and releases all the copies together. */
#pragma once
#include "rapidity/device.h"
#include "rapidity/math/expression.h"

RP_BEGIN_C

/* Starts zeroed but for the device. */
typedef struct {
    rp_device *device;
    void **items;
    int64_t count, capacity;
} rp_device_copies;

/* Returns an address at which kernels can read a host array. On the CPU that is the array itself, so it must
 * outlive them. */
const void *rp_array_on_device(rp_device_copies *copies, const void *array, int64_t count, size_t size);
rp_expression rp_expression_on_device(rp_device_copies *copies, rp_expression expression);
/* Copies on the CPU too, where that gives aligned memory in huge pages. */
void *rp_copy_and_keep(rp_device_copies *copies, const void *array, int64_t count, size_t size);
void *rp_keep_on_device(rp_device_copies *copies, void *memory); /* to be released with them; returns it */
void rp_release_device_copies(rp_device_copies *copies);

RP_END_C
