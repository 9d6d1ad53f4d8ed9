#include "tool/viewer/queries/record_iterator.h"

bool zoe_record_iterator_next(zoe_record_iterator *iterator, zoe_record *record) {
    for (;;) {
        if (iterator->has_reader &&
            zoe_record_read_next_of_types(&iterator->reader, iterator->types, record)) {
            return true;
        }
        if (!zoe_chunk_iterator_next(&iterator->chunks, &iterator->entry)) {
            return false;
        }
        iterator->has_reader =
            zoe_chunk_iterator_has_records(&iterator->chunks, iterator->types) &&
            zoe_capture_load(iterator->chunks.capture, &iterator->entry,
                             iterator->parts | ZOE_LOAD_RECORDS, &iterator->loader) &&
            zoe_events_read_records(&iterator->loader.events, &iterator->reader);
    }
}

void zoe_record_iterator_free(zoe_record_iterator *iterator) {
    zoe_chunk_iterator_free(&iterator->chunks);
    zoe_capture_cache_loader(iterator->chunks.capture, &iterator->loader);
}
