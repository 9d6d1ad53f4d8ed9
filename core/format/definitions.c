/* A chunk is one section: for each definition in turn, four varints and a text. */
#include "core/format/definitions.h"

#include <stdckdint.h>
#include <string.h>

#include "core/base/allocator.h"

enum {
    TARGET_CHUNK_BYTES = 128 << 10,
    TEXT_OFFSET = offsetof(zoe_interner_entry, text),
};

bool zoe_definition_read_next(zoe_slice arena, zoe_definition_cursor *cursor,
                              zoe_interner_key *key) {
    size_t entry_end;
    if (ckd_add(&entry_end, cursor->offset, (size_t)TEXT_OFFSET) || entry_end > arena.size ||
        cursor->count + 1 >= ZOE_MAX_DEFINITIONS) {
        return false;
    }
    const uint8_t *entry = arena.data + cursor->offset;
    uint32_t length;
    memcpy(&length, entry + offsetof(zoe_interner_entry, length), sizeof length);
    memcpy(key->numbers, entry + offsetof(zoe_interner_entry, numbers), sizeof key->numbers);
    if (key->numbers[0] == 0 || length > ZOE_MAX_NAME ||
        ckd_add(&entry_end, cursor->offset, zoe_interner_get_entry_size(length)) ||
        entry_end > arena.size) {
        return false;
    }
    key->text = (zoe_slice){entry + TEXT_OFFSET, length};
    cursor->offset = entry_end;
    cursor->count++;
    return true;
}

bool zoe_definitions_write(zoe_codec *codec, zoe_buffer *out, uint64_t stream, zoe_slice arena,
                           zoe_definition_cursor *cursor) {
    zoe_buffer *body = &codec->scratch;
    zoe_buffer_clear(body);
    zoe_definition_cursor next = *cursor;
    zoe_interner_key key;
    while (body->count < TARGET_CHUNK_BYTES && zoe_definition_read_next(arena, &next, &key)) {
        for (size_t i = 0; i < ZOE_COUNT_OF(key.numbers); i++) {
            zoe_put_varint(body, key.numbers[i]);
        }
        zoe_put_text(body, key.text);
    }
    zoe_chunk_header header = {
        .type = ZOE_CHUNK_DEFINITIONS, .stream = stream, .sequence = cursor->count + 1};
    if (next.count == cursor->count || !zoe_chunk_write_scratch(codec, out, header)) {
        return false;
    }
    *cursor = next;
    return true;
}

static bool read_key(zoe_cursor *body, zoe_interner_key *key) {
    for (size_t i = 0; i < ZOE_COUNT_OF(key->numbers); i++) {
        key->numbers[i] = zoe_get_u32(body);
    }
    key->text = zoe_get_text(body);
    return !body->failed && key->numbers[0] != 0 && key->text.size <= ZOE_MAX_NAME;
}

static bool is_known(const zoe_dictionary *dictionary, size_t id) {
    return id < dictionary->entries.count && dictionary->entries.items[id].numbers[0] != 0;
}

/* Copies the new definitions of a validated `body`. Their texts are stored contiguously in
 * `texts`. */
static void store_definitions(zoe_dictionary *dictionary, zoe_cursor body, size_t id, char *texts) {
    for (zoe_interner_key key; zoe_cursor_get_remaining(&body) > 0 && read_key(&body, &key); id++) {
        if (is_known(dictionary, id)) {
            continue;
        }
        zoe_definition *entry = &dictionary->entries.items[id];
        memcpy(entry->numbers, key.numbers, sizeof entry->numbers);
        entry->length = (uint32_t)key.text.size;
        entry->text = memcpy(texts, key.text.data, key.text.size);
        texts[key.text.size] = '\0';
        texts += key.text.size + 1;
    }
}

bool zoe_dictionary_add(zoe_dictionary *dictionary, zoe_codec *codec, const zoe_chunk *chunk) {
    zoe_cursor body = zoe_chunk_read_scratch(codec, chunk);
    if (body.failed || chunk->header.type != ZOE_CHUNK_DEFINITIONS || chunk->header.sequence == 0) {
        return false;
    }
    size_t end = chunk->header.sequence;
    size_t new_bytes = 0;
    for (zoe_cursor cursor = body; zoe_cursor_get_remaining(&cursor) > 0; end++) {
        zoe_interner_key key;
        if (end >= ZOE_MAX_DEFINITIONS || !read_key(&cursor, &key)) {
            return false;
        }
        new_bytes += is_known(dictionary, end) ? 0 : key.text.size + 1;
    }
    if (new_bytes == 0) {
        return true;
    }
    end = ZOE_MAX(end, dictionary->entries.count);
    size_t total_bytes;
    if (ckd_add(&total_bytes, dictionary->text_bytes, new_bytes) ||
        total_bytes > ZOE_DEFINITION_BYTES || !zoe_array_resize(&dictionary->entries, end)) {
        return false;
    }
    char *texts = zoe_allocate(new_bytes);
    if (!texts || !zoe_array_push(&dictionary->texts, texts)) {
        zoe_deallocate(texts);
        return false;
    }
    dictionary->text_bytes = total_bytes;
    store_definitions(dictionary, body, chunk->header.sequence, texts);
    return true;
}

void zoe_dictionary_free(zoe_dictionary *dictionary) {
    for (size_t i = 0; i < dictionary->texts.count; i++) {
        zoe_deallocate(dictionary->texts.items[i]);
    }
    zoe_array_free(&dictionary->texts);
    zoe_array_free(&dictionary->entries);
    dictionary->text_bytes = 0;
}

const zoe_definition *zoe_dictionary_get(const zoe_dictionary *dictionary, uint32_t id,
                                         zoe_definition_kind kind) {
    static const zoe_definition unknown = {.text = ""};
    bool found = is_known(dictionary, id) && dictionary->entries.items[id].numbers[0] == kind;
    return found ? &dictionary->entries.items[id] : &unknown;
}

zoe_site_info zoe_dictionary_get_site(const zoe_dictionary *dictionary, uint32_t id) {
    const zoe_definition *site = zoe_dictionary_get(dictionary, id, ZOE_DEFINITION_SITE);
    const zoe_definition *location =
        zoe_dictionary_get(dictionary, site->numbers[1], ZOE_DEFINITION_LOCATION);
    return (zoe_site_info){
        .name = site->text,
        .function = location->text,
        .file = zoe_dictionary_get(dictionary, location->numbers[1], ZOE_DEFINITION_TEXT)->text,
        .line = location->numbers[2],
        .color = site->numbers[2],
        .wait = site->numbers[3],
    };
}
