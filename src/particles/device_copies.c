/* device_copies.c: copies in a device's memory of the arrays that an op's arguments point to. */
#include "rapidity/device_copies.h"

#include <stdlib.h>

void *rp_keep_on_device(rp_device_copies *copies, void *memory)
{
    RP_APPEND(copies->items, copies->count, copies->capacity, memory);
    return memory;
}

void *rp_copy_and_keep(rp_device_copies *copies, const void *array, int64_t count, size_t size)
{
    return rp_keep_on_device(copies, rp_copy_to_device(copies->device, array, count, size));
}

const void *rp_array_on_device(rp_device_copies *copies, const void *array, int64_t count, size_t size)
{
    return copies->device->is_host || count == 0 ? array : rp_copy_and_keep(copies, array, count, size);
}

rp_expression rp_expression_on_device(rp_device_copies *copies, rp_expression expression)
{
    expression.code = rp_array_on_device(copies, expression.code, expression.length, sizeof *expression.code);
    return expression;
}

void rp_release_device_copies(rp_device_copies *copies)
{
    for (int64_t i = 0; i < copies->count; i++)
        copies->device->release(copies->device, copies->items[i]);
    free(copies->items);
    *copies = (rp_device_copies){.device = copies->device};
}
