// Option tables as a JSON Schema (draft 7), for editors to complete and check a case.
#include "io/case/reference.h"

#include <jansson.h>

// A string is an expression; the bounds apply to plain numbers.
static json_t *number_schema(const Option *option, const char *type) {
    json_t *schema = json_pack("{s[ss]}", "type", type, "string");
    const Range range = option->range;
    if (range.low_kind)
        json_object_set_new(schema, range.low_kind == INCLUSIVE ? "minimum" : "exclusiveMinimum", json_real(range.low));
    if (range.high_kind)
        json_object_set_new(schema, range.high_kind == INCLUSIVE ? "maximum" : "exclusiveMaximum",
                            json_real(range.high));
    return schema;
}

static json_t *per_axis_schema(json_t *entry) {
    return json_pack("{ss so si si}", "type", "array", "items", entry, "minItems", 2, "maxItems", 3);
}

static json_t *list_schema(json_t *entry) {
    return json_pack("{ss so}", "type", "array", "items", entry);
}

static json_t *map_schema(json_t *entry) {
    return json_pack("{s[ss] so}", "type", "object", "null", "additionalProperties", entry);
}

static json_t *choice_schema(const Option *option) {
    json_t *names = json_array();
    for (int index = 0; option->choice(index); index++)
        json_array_append_new(names, json_string(option->choice(index)));
    return json_pack("{so}", "enum", names);
}

static json_t *option_schema(const Option *option);

static json_t *section_schema(const Option *section) {
    json_t *properties = json_object(), *required = json_array();
    for (const Option *option = section->table; option->key; option++) {
        json_object_set_new(properties, option->key, option_schema(option));
        if (option->required && !option->conflict)
            json_array_append_new(required, json_string(option->key));
    }
    json_t *schema = map_schema(json_false());
    json_object_set_new(schema, "properties", properties);
    json_object_set_new(schema, "required", required);
    return section->may_be_none ? json_pack("{s[o{ss}]}", "anyOf", schema, "const", "none") : schema;
}

static json_t *value_schema(const Option *option) {
    switch (option->type) {
    case OPTION_BOOLEAN:
        return json_pack("{ss}", "type", "boolean");
    case OPTION_NAMES:
        return list_schema(json_pack("{ss}", "type", "string"));
    case OPTION_NUMBER:
    case OPTION_FORMULA:
        return number_schema(option, "number");
    case OPTION_INTEGER:
        return number_schema(option, "integer");
    case OPTION_CHOICE:
        return choice_schema(option);
    case OPTION_CHOICES:
        return list_schema(choice_schema(option));
    case OPTION_SIZE:
    case OPTION_VECTOR:
    case OPTION_FORMULAS:
        return per_axis_schema(number_schema(option, "number"));
    case OPTION_COUNTS:
        return per_axis_schema(number_schema(option, "integer"));
    case OPTION_POINTS:
        return list_schema(per_axis_schema(number_schema(option, "number")));
    case OPTION_PATH:
        return json_pack("{s[ss]}", "type", "string", "number");
    case OPTION_CONSTANTS:
        return map_schema(number_schema(option, "number"));
    case OPTION_NAMED:
        return map_schema(section_schema(option));
    case OPTION_SECTION:
        break;
    }
    return section_schema(option);
}

static json_t *option_schema(const Option *option) {
    Text description = text_format("%s", option->help);
    if (option->unit)
        text_append(&description, " Unit: %s.", option->unit);
    if (option->fallback)
        text_append(&description, " Default: %s.", option->fallback);
    json_t *schema = value_schema(option);
    json_object_set_new(schema, "description", json_string(description.text));
    return schema;
}

void schema_print(FILE *stream, const Option *option) {
    json_t *schema = json_pack("{ss}", "$schema", "http://json-schema.org/draft-07/schema#");
    json_object_update_new(schema, option_schema(option));
    json_dumpf(schema, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
    json_decref(schema);
}
