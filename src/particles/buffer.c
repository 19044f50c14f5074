/* buffer.c: growing arrays of packed particles. */
#include "rapidity/particles.h"

rp_packed_particle *rp_buffer_extend(rp_particle_buffer *buffer, int64_t count)
{
    buffer->data = rp_reserve(buffer->data, &buffer->capacity, buffer->count + count, buffer->size);
    buffer->count += count;
    return rp_particle_at(buffer, buffer->count - count);
}

void rp_buffer_append(rp_particle_buffer *buffer, const rp_particle_buffer *more)
{
    if (more->count)
        memcpy(rp_buffer_extend(buffer, more->count), more->data, (size_t)more->count * more->size);
}
