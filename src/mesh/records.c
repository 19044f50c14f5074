/* records.c: lists of particles in transit. */
#include "rapidity/pic.h"

rp_record *rp_records_extend(rp_records *records, int64_t count)
{
    records->data = rp_reserve(records->data, &records->capacity, records->count + count, records->size);
    records->count += count;
    return rp_record_at(records, records->count - count);
}
