/* hdf_attributes.c: numbers and strings as attributes. */
#include "hdf.h"

#include <string.h>

enum { LONGEST_TEXT = 60000 }; /* an attribute must fit a 64 KiB header message */

/* Closes `space`. */
static void set(rp_hdf *file, hid_t object, const char *name, hid_t type, hid_t space, const void *values)
{
    const hid_t attribute =
        rp_hdf_check(file, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    rp_hdf_check(file, H5Awrite(attribute, type, values));
    rp_hdf_check(file, H5Aclose(attribute));
    H5Sclose(space);
}

void rp_hdf_set_scalar(rp_hdf *file, hid_t object, const char *name, hid_t type, const void *value)
{
    set(file, object, name, type, rp_hdf_check(file, H5Screate(H5S_SCALAR)), value);
}

void rp_hdf_set_array(rp_hdf *file, hid_t object, const char *name, hid_t type, int count, const void *values)
{
    const hsize_t length = (hsize_t)count;
    set(file, object, name, type, rp_hdf_check(file, H5Screate_simple(1, &length, NULL)), values);
}

void rp_hdf_set_real(rp_hdf *file, hid_t object, const char *name, double value)
{
    rp_hdf_set_scalar(file, object, name, H5T_NATIVE_DOUBLE, &value);
}

hid_t rp_hdf_string_type(rp_hdf *file, size_t size)
{
    const hid_t type = rp_hdf_check(file, H5Tcopy(H5T_C_S1));
    rp_hdf_check(file, H5Tset_size(type, size));
    return type;
}

void rp_hdf_set_text(rp_hdf *file, hid_t object, const char *name, const char *text)
{
    if (!text)
        return;
    RP_SCOPED char *kept = rp_format("%.*s", LONGEST_TEXT, text);
    const hid_t type = rp_hdf_string_type(file, strlen(kept) + 1);
    rp_hdf_set_scalar(file, object, name, type, kept);
    H5Tclose(type);
}

void rp_hdf_set_texts(rp_hdf *file, hid_t object, const char *name, int count, const char *const *texts)
{
    size_t size = 1;
    for (int i = 0; i < count; i++)
        size = (size_t)rp_max((int64_t)size, (int64_t)strlen(texts[i]) + 1);
    RP_SCOPED char *padded = rp_allocate(count, size);
    for (int i = 0; i < count; i++)
        memcpy(padded + i * size, texts[i], strlen(texts[i]) + 1);
    const hid_t type = rp_hdf_string_type(file, size);
    rp_hdf_set_array(file, object, name, type, count, padded);
    H5Tclose(type);
}
