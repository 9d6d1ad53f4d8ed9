#include "tests/environment/cmocka.h"

#include <stdio.h>

#include "core/base/array.h"
#include "core/base/bytes.h"
#include "core/base/map.h"
#include "core/format/interner.h"

static void array_preserves_order_and_rejects_oversized_reserve([[maybe_unused]] void **state) {
    ZOE_ARRAY(int) numbers = {0};
    for (int i = 0; i < 1000; i++) {
        assert_true(zoe_array_push(&numbers, i));
    }
    zoe_array_remove(&numbers, 10, 980);
    assert_false(zoe_array_reserve(&numbers, SIZE_MAX / 2));
    assert_true(zoe_array_resize(&numbers, 21));
    assert_int_equal(numbers.items[9], 9);
    assert_int_equal(numbers.items[10], 990);
    assert_int_equal(numbers.items[20], 0);
    zoe_array_free(&numbers);
}

static void map_matches_a_reference_array([[maybe_unused]] void **state) {
    uint64_t table[512] = {0};
    zoe_map map = {0};
    for (uint64_t step = 1; step < 100000; step++) {
        uint64_t random = zoe_hash_u64(zoe_hash_u64(step));
        uint64_t key = random % ZOE_COUNT_OF(table);
        assert_int_equal(zoe_map_get(&map, key), table[key]);
        table[key] = random >> 63 ? step : 0;
        if (table[key]) {
            assert_true(zoe_map_put(&map, key, step));
        } else {
            zoe_map_remove(&map, key);
        }
    }
    zoe_map_free(&map);
}

static void varints_round_trip_and_a_truncated_one_fails([[maybe_unused]] void **state) {
    const int64_t numbers[] = {0, 1, -1, 63, -64, 64, INT32_MAX, INT64_MAX, INT64_MIN};
    zoe_buffer buffer = {0};
    for (size_t i = 0; i < ZOE_COUNT_OF(numbers); i++) {
        zoe_put_signed(&buffer, numbers[i]);
    }
    for (size_t removed_bytes = 0; removed_bytes <= 1; removed_bytes++) {
        zoe_cursor cursor =
            zoe_cursor_from_slice((zoe_slice){buffer.items, buffer.count - removed_bytes});
        for (size_t i = 0; i < ZOE_COUNT_OF(numbers) - 1; i++) {
            assert_int_equal(zoe_get_signed(&cursor), numbers[i]);
        }
        assert_int_equal(zoe_get_signed(&cursor), removed_bytes ? 0 : INT64_MIN);
        assert_int_equal(cursor.failed, removed_bytes);
    }
    zoe_array_free(&buffer);
}

static void truncation_splits_no_utf8_sequence([[maybe_unused]] void **state) {
    zoe_slice text = zoe_slice_from_text("a\xe2\x82\xac!", SIZE_MAX);
    const size_t sizes[] = {0, 1, 1, 1, 4, 5, 5};
    for (size_t limit = 0; limit < ZOE_COUNT_OF(sizes); limit++) {
        assert_int_equal(zoe_truncate_utf8(text, limit).size, sizes[limit]);
    }
}

static void interner_ids_are_stable_when_full([[maybe_unused]] void **state) {
    zoe_interner interner;
    assert_true(zoe_interner_init(&interner, 10, 1 << 20));
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 1; i < 1100; i++) {
            char name[16];
            snprintf(name, sizeof name, "name %u", i);
            zoe_interner_key key = {.text = zoe_slice_from_text(name, SIZE_MAX)};
            assert_int_equal(zoe_interner_insert(&interner, &key), i < 1024 ? i : 0);
        }
    }
    assert_string_equal(zoe_interner_get(&interner, 7)->text, "name 7");
    assert_null(zoe_interner_get(&interner, 0));
    zoe_interner_free(&interner);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(array_preserves_order_and_rejects_oversized_reserve),
        cmocka_unit_test(map_matches_a_reference_array),
        cmocka_unit_test(varints_round_trip_and_a_truncated_one_fails),
        cmocka_unit_test(truncation_splits_no_utf8_sequence),
        cmocka_unit_test(interner_ids_are_stable_when_full),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
