#include "tests/tool/report/command_output.h"

#include <string.h>

static ZOE_ARRAY(zoe_test_output) outputs;
static ZOE_ARRAY(yajl_val) trees;

command_result run_command(const char *const *arguments) {
    zoe_test_output output = zoe_test_run(arguments);
    yajl_val json = *output.out == '{' ? yajl_tree_parse(output.out, nullptr, 0) : nullptr;
    assert_true(zoe_array_push(&outputs, output) && zoe_array_push(&trees, json));
    return (command_result){output.status, output.out, output.err, json};
}

int free_command_results([[maybe_unused]] void **state) {
    for (size_t i = 0; i < outputs.count; i++) {
        zoe_test_output_free(&outputs.items[i]);
        yajl_tree_free(trees.items[i]);
    }
    zoe_array_free(&outputs);
    zoe_array_free(&trees);
    return 0;
}

yajl_val expect_json(command_result result) {
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    assert_non_null(result.json);
    return result.json;
}

const char *expect_text(command_result result) {
    assert_int_equal(result.status, 0);
    return result.out;
}

static yajl_val get_member(yajl_val value, const char *key) {
    if (YAJL_IS_ARRAY(value)) {
        size_t index = strtoul(key, nullptr, 10);
        return index < value->u.array.len ? value->u.array.values[index] : nullptr;
    }
    return yajl_tree_get(value, (const char *[]){key, nullptr}, yajl_t_any);
}

yajl_val get_value(yajl_val value, const char *path) {
    char keys[128];
    snprintf(keys, sizeof keys, "%s", path);
    for (char *rest = keys; value && rest && *rest;) {
        value = get_member(value, strsep(&rest, "."));
    }
    if (!value) {
        fail_msg("the JSON has no %s", path);
    }
    return value;
}

int64_t get_int(yajl_val value, const char *path) {
    value = get_value(value, path);
    assert_true(YAJL_IS_INTEGER(value));
    return YAJL_GET_INTEGER(value);
}

double get_double(yajl_val value, const char *path) {
    value = get_value(value, path);
    assert_true(YAJL_IS_DOUBLE(value));
    return YAJL_GET_DOUBLE(value);
}

const char *get_string(yajl_val value, const char *path) {
    value = get_value(value, path);
    assert_true(YAJL_IS_STRING(value));
    return value->u.string;
}

size_t get_length(yajl_val value, const char *path) {
    value = get_value(value, path);
    assert_true(YAJL_IS_ARRAY(value));
    return value->u.array.len;
}

bool get_bool(yajl_val value, const char *path) {
    value = get_value(value, path);
    assert_true(YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value));
    return YAJL_IS_TRUE(value);
}

yajl_val find_by_name(yajl_val array, const char *name, const char *kind) {
    for (size_t i = 0; i < get_length(array, ""); i++) {
        yajl_val item = array->u.array.values[i];
        if (strcmp(get_string(item, "name"), name) == 0 &&
            (!kind || strcmp(get_string(item, "kind"), kind) == 0)) {
            return item;
        }
    }
    return nullptr;
}
