// Option tables as a JSON Schema (draft 7), for editors to complete and check a case.
#include "io/case/lookup.h"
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
        if (option_offers(option, index))
            json_array_append_new(names, json_string(option->choice(index)));
    return json_pack("{so}", "enum", names);
}

static json_t *option_schema(const Option *option, json_t *definitions);

static json_t *table_schema(const Option *table, json_t *definitions) {
    json_t *properties = json_object(), *required = json_array();
    for (const Option *option = table; option->key; option++) {
        json_object_set_new(properties, option->key, option_schema(option, definitions));
        if (option->required && !option->conflict)
            json_array_append_new(required, json_string(option->key));
    }
    json_t *schema = map_schema(json_false());
    json_object_set_new(schema, "properties", properties);
    json_object_set_new(schema, "required", required);
    return schema;
}

// Only the variant knows which keys are unknown, so it lets the common ones pass.
static json_t *variant_schema(const Option *common, const Variant *variant, json_t *definitions) {
    const char *key = lookup_switch(common)->key;
    json_t *own = table_schema(variant->table, definitions);
    for (const Option *option = common; option->key; option++)
        json_object_set_new(json_object_get(own, "properties"), option->key, json_true());
    return json_pack("{s{s{s{ss}} s[s]} so}", "if", "properties", key, "const", variant->name, "required", key, "then",
                     own);
}

static json_t *keys_schema(const Option *section, json_t *definitions) {
    json_t *schema = table_schema(section->table, definitions);
    if (lookup_switch(section->table)) {
        json_t *variants = json_array();
        for (int index = 0; lookup_variant(section->table, index); index++)
            json_array_append_new(variants,
                                  variant_schema(section->table, lookup_variant(section->table, index), definitions));
        json_object_del(schema, "additionalProperties");
        json_object_set_new(schema, "allOf", variants);
    }
    if (section->one_of)
        json_object_update_new(schema,
                               json_pack("{ss si si}", "type", "object", "minProperties", 1, "maxProperties", 1));
    return schema;
}

// A table that holds itself is defined once, under the name of its first key.
static json_t *recursive_schema(const Option *section, json_t *definitions) {
    const Text name = text_format("%s_or_other", section->table->key);
    if (!json_object_get(definitions, name.text)) {
        json_object_set_new(definitions, name.text, json_null());
        json_object_set_new(definitions, name.text, keys_schema(section, definitions));
    }
    // Draft 7 ignores what stands beside a reference, as the description would.
    return json_pack("{s[{ss+}]}", "allOf", "$ref", "#/definitions/", name.text);
}

static json_t *section_schema(const Option *section, json_t *definitions) {
    json_t *schema = (lookup_is_recursive(section) ? recursive_schema : keys_schema)(section, definitions);
    if (section->shorthand)
        return json_pack("{s[oo]}", "anyOf", schema,
                         option_schema(lookup_option(section->table, section->shorthand), definitions));
    return section->may_be_none ? json_pack("{s[o{ss}]}", "anyOf", schema, "const", "none") : schema;
}

static json_t *vector_schema(const Option *option) {
    json_t *schema = per_axis_schema(number_schema(option, "number"));
    if (option->word)
        schema = json_pack("{s[o{ss}]}", "anyOf", schema, "const", option->word);
    return option->may_be_uniform || option->is_axial
               ? json_pack("{s[oo]}", "anyOf", schema, number_schema(option, "number"))
               : schema;
}

static json_t *text_schema(void) {
    return json_pack("{s[ss]}", "type", "string", "number");
}

static json_t *value_schema(const Option *option, json_t *definitions) {
    switch (option->type) {
    case OPTION_BOOLEAN:
        return json_pack("{ss}", "type", "boolean");
    case OPTION_NAMES:
        return list_schema(text_schema());
    case OPTION_NUMBER:
    case OPTION_FORMULA:
        return number_schema(option, "number");
    case OPTION_INTEGER:
        return number_schema(option, "integer");
    case OPTION_CHOICE:
    case OPTION_VARIANT:
        return choice_schema(option);
    case OPTION_CHOICES:
        return list_schema(choice_schema(option));
    case OPTION_SIZE:
    case OPTION_VECTOR:
    case OPTION_FORMULAS:
        return vector_schema(option);
    case OPTION_COUNTS:
        return per_axis_schema(number_schema(option, "integer"));
    case OPTION_NUMBERS:
        return list_schema(number_schema(option, "number"));
    case OPTION_POINTS:
        return list_schema((option->is_horizontal ? list_schema : per_axis_schema)(number_schema(option, "number")));
    case OPTION_NAME:
    case OPTION_PATH:
    case OPTION_FILE:
        return text_schema();
    case OPTION_TABLES:
        return map_schema(text_schema());
    case OPTION_LIST:
        return list_schema(section_schema(option, definitions));
    case OPTION_CONSTANTS:
        return map_schema(number_schema(option, "number"));
    case OPTION_NAMED:
        return map_schema(section_schema(option, definitions));
    case OPTION_SECTION:
    case OPTION_INDIRECT:
        break;
    }
    return section_schema(option, definitions);
}

static json_t *option_schema(const Option *option, json_t *definitions) {
    Text description = text_format("%s", option->help);
    if (option->unit)
        text_append(&description, " Unit: %s.", option->unit);
    if (option->fallback)
        text_append(&description, " Default: %s.", option->fallback);
    json_t *schema = value_schema(option, definitions);
    json_object_set_new(schema, "description", json_string(description.text));
    return schema;
}

void schema_print(FILE *stream, const Option *option) {
    json_t *schema = json_pack("{ss}", "$schema", "http://json-schema.org/draft-07/schema#");
    json_t *definitions = json_object();
    json_object_update_new(schema, option_schema(option, definitions));
    json_object_set_new(schema, "definitions", definitions);
    json_dumpf(schema, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
    json_decref(schema);
}
