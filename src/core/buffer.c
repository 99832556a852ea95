#include "core/buffer.h"

#include "core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void buffer_append(Buffer *buffer, const char *bytes, size_t length) {
    buffer->bytes = memory_reserve(buffer->bytes, &buffer->capacity, buffer->length + length + 1, 1);
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_print(Buffer *buffer, const char *format, ...) {
    for (size_t wanted = 1;;) {
        buffer->bytes = memory_reserve(buffer->bytes, &buffer->capacity, buffer->length + wanted, 1);
        const size_t room = buffer->capacity - buffer->length;
        va_list arguments;
        va_start(arguments, format);
        wanted = (size_t)vsnprintf(buffer->bytes + buffer->length, room, format, arguments) + 1;
        va_end(arguments);
        if (wanted <= room) {
            buffer->length += wanted - 1;
            return;
        }
    }
}
