#include "core/state.h"

#include "core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void state_add_field(State *state, Field field, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(field.name, sizeof field.name, format, arguments);
    va_end(arguments);
    state->fields = memory_reserve(state->fields, &state->field_capacity, state->field_count + 1, sizeof field);
    state->fields[state->field_count++] = field;
}

void state_add_number(State *state, void *value, unsigned flags, const char *format, ...) {
    Number number = {.flags = flags, .value = value};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(number.name, sizeof number.name, format, arguments);
    va_end(arguments);
    state->numbers = memory_reserve(state->numbers, &state->number_capacity, state->number_count + 1, sizeof number);
    state->numbers[state->number_count++] = number;
}

void state_add_list(State *state, double *values, int64_t length, const char *name) {
    if (!length)
        return;
    state_add_number(state, values, NUMBER_SAVED, "%s", name);
    state->numbers[state->number_count - 1].length = length;
}

void state_destroy(State *state) {
    free(state->fields);
    free(state->numbers);
}

const Field *state_find_field(const State *state, FieldFlags flag) {
    for (size_t i = 0; i < state->field_count; i++)
        if (state->fields[i].flags & flag)
            return &state->fields[i];
    return NULL;
}

ComponentName field_component_name(const Field *field, int component) {
    ComponentName name;
    snprintf(name.text, sizeof name.text, field->components > 1 ? "%s_%c" : "%s", field->name, "xyz"[component]);
    return name;
}
