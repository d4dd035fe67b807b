#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct arena_block {
    _Alignas(max_align_t) struct arena_block *previous;
    struct arena_block *next;
};

static _Noreturn void out_of_memory(void)
{
    fputs("hookwell: out of memory\n", stderr);
    abort();
}

static size_t product(size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        out_of_memory();
    return count * size;
}

void arena_cleanup(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

struct arena *arena_new(void)
{
    struct arena first = { 0 };
    struct arena *arena = NEW(&first, struct arena);
    *arena = first;
    return arena;
}

void arena_delete(struct arena *arena)
{
    struct arena last = *arena;
    arena_cleanup(&last);
}

void *arena_resize(struct arena *arena, void *memory, size_t size)
{
    struct arena_block *block = memory ? (struct arena_block *)memory - 1 : NULL;
    struct arena_block *previous = block ? block->previous : NULL;
    struct arena_block *next = block ? block->next : arena->blocks;

    block = realloc(block, sizeof *block + product(1, size));
    if (!block)
        out_of_memory();
    block->previous = previous;
    block->next = next;
    if (previous)
        previous->next = block;
    else
        arena->blocks = block;
    if (next)
        next->previous = block;
    return block + 1;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    const size_t total = product(count, size);
    return memset(arena_resize(arena, NULL, total), 0, total);
}

void *arena_extend(struct arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is not stored: it is the next power of two, and at least this. */
    enum {
        FIRST_CAPACITY = 4
    };

    if (!items || count == 0)
        return arena_resize(arena, items, product(FIRST_CAPACITY, size));
    if (count >= FIRST_CAPACITY && (count & (count - 1)) == 0)
        return arena_resize(arena, items, product(2 * count, size));
    return items;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;
    const size_t size = strlen(text) + 1;
    return memcpy(arena_resize(arena, NULL, size), text, size);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}
