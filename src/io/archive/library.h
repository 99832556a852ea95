// What readers and writers of HDF5 files share.
#pragma once

#include "core/text.h"

#include <hdf5.h>

#define CHECKSUM_ATTRIBUTE "checksum"

static inline hid_t library_float_type(size_t bytes) {
    return bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

// Failures are reported as values, so HDF5 need not print its stack of them.
static inline void library_silence(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static inline Text library_version(void) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    return text_format("%u.%u.%u", major, minor, release);
}
