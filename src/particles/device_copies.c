/* device_copies.c: copies in a device's memory of the arrays that an op's arguments point to. */
#include "rapidity/device_copies.h"

#include <stdlib.h>

const void *rp_array_on_device(rp_device_copies *copies, const void *array, int64_t count, size_t size)
{
    if (copies->device->is_host || count == 0)
        return array;
    copies->items = rp_reserve(copies->items, &copies->capacity, copies->count + 1, sizeof(void *));
    void *copy = rp_copy_to_device(copies->device, array, count, size);
    copies->items[copies->count++] = copy;
    return copy;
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
