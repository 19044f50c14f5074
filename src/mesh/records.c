/* records.c: lists of particles in transit. */
#include "rapidity/pic.h"

#include <string.h>

rp_record *rp_records_extend(rp_records *records, int64_t count)
{
    records->data = rp_reserve(records->data, &records->capacity, records->count + count, records->size);
    records->count += count;
    return rp_record_at(records, records->count - count);
}

void rp_records_append(rp_records *records, const rp_records *more)
{
    if (more->count)
        memcpy(rp_records_extend(records, more->count), more->data, (size_t)more->count * more->size);
}
