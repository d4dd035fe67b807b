#include "base/json.h"

#include "base/encoding.h"

#include <ctype.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* Values lie in one array in document order; a member is its name followed by its value. */
struct json {
    const char *start;
    uint32_t len;
    uint32_t extent; /* values in this subtree; while it is being parsed, its parent's index */
};

struct parser {
    struct arena *arena;
    yajl_handle yajl;
    struct bytes text;
    size_t done;   /* where the last token ended */
    uint32_t open; /* the innermost unfinished container */
    bool at_end;
    struct {
        LIST_OF(struct json);
    } values;
};

/* YAJL tells where a token ends. It starts after the punctuation behind the one before. */
static struct bytes take_token(struct parser *parser)
{
    const char *start = parser->text.data + parser->done;
    while (*start == ',' || *start == ':' || isspace((unsigned char)*start))
        start++;
    parser->done = parser->at_end ? parser->text.len : yajl_get_bytes_consumed(parser->yajl);
    return bytes_between(start, parser->text.data + parser->done);
}

static int on_scalar(void *context)
{
    struct parser *parser = context;
    const struct bytes token = take_token(parser);
    APPEND(parser->arena, &parser->values, (struct json){ token.data, (uint32_t)token.len, 1 });
    return 1;
}

static int on_boolean(void *context, int value)
{
    (void)value;
    return on_scalar(context);
}

static int on_number(void *context, const char *text, size_t len)
{
    (void)text, (void)len;
    return on_scalar(context);
}

static int on_string(void *context, const unsigned char *text, size_t len)
{
    (void)text, (void)len;
    return on_scalar(context);
}

static int on_open(void *context)
{
    struct parser *parser = context;
    const struct bytes token = take_token(parser);
    APPEND(parser->arena, &parser->values, (struct json){ token.data, 0, parser->open });
    parser->open = (uint32_t)parser->values.count - 1;
    return 1;
}

static int on_close(void *context)
{
    struct parser *parser = context;
    const struct bytes token = take_token(parser);
    struct json *container = &parser->values.items[parser->open];
    const uint32_t parent = container->extent;

    container->len = (uint32_t)(token.data + token.len - container->start);
    container->extent = (uint32_t)parser->values.count - parser->open;
    parser->open = parent;
    return 1;
}

const struct json *json_parse(struct arena *arena, struct bytes text)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_scalar,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_map_key = on_string,
        .yajl_start_map = on_open,
        .yajl_end_map = on_close,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close,
    };
    struct parser parser = { .arena = arena, .text = bytes_trim(text) };

    if (parser.text.len == 0 || text.len > UINT32_MAX)
        return NULL;
    parser.yajl = yajl_alloc(&callbacks, NULL, &parser);
    yajl_config(parser.yajl, yajl_dont_validate_strings, 1);
    bool valid = yajl_parse(parser.yajl, (const unsigned char *)parser.text.data,
                            parser.text.len) == yajl_status_ok;
    parser.at_end = true;
    valid = valid && yajl_complete_parse(parser.yajl) == yajl_status_ok;
    yajl_free(parser.yajl);
    /* YAJL overlooks an unfinished token after the document. */
    return valid && parser.done == parser.text.len ? parser.values.items : NULL;
}

enum json_kind json_kind(const struct json *value)
{
    if (!value)
        return JSON_ABSENT;
    switch (value->start[0]) {
    case '{':
        return JSON_OBJECT;
    case '[':
        return JSON_ARRAY;
    case '"':
        return JSON_STRING;
    case 'n':
        return JSON_NULL;
    case 't':
    case 'f':
        return JSON_BOOLEAN;
    default:
        return JSON_NUMBER;
    }
}

struct bytes json_raw(const struct json *value)
{
    return value ? (struct bytes){ value->start, value->len } : NO_BYTES;
}

static uint32_t take_code_unit(struct bytes *text)
{
    AUTO(arena) struct arena scratch = { 0 };
    const struct bytes unit = hex_decode(&scratch, (struct bytes){ text->data, 4 });

    *text = (struct bytes){ text->data + 4, text->len - 4 };
    return (uint32_t)(unsigned char)unit.data[0] << 8 | (unsigned char)unit.data[1];
}

static uint32_t take_code_point(struct bytes *text)
{
    const uint32_t high = take_code_unit(text);
    struct bytes rest = *text;

    if ((high & 0xfc00) != 0xd800 || !bytes_skip(&rest, "\\u"))
        return high;
    const uint32_t low = take_code_unit(&rest);
    if ((low & 0xfc00) != 0xdc00)
        return high;
    *text = rest;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

static void add_utf8(struct buffer *out, uint32_t code)
{
    static const uint32_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
    const int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    buffer_add_byte(out, (char)(leads[following] | code >> 6 * following));
    for (int i = following - 1; i >= 0; i--)
        buffer_add_byte(out, (char)(0x80 | (code >> 6 * i & 0x3f)));
}

/* YAJL's own decoder writes "?" for every lone surrogate, which would make two ids equal. */
static struct bytes decode_string(struct arena *arena, const struct json *string)
{
    static const char letters[] = "bfnrt\"\\/";
    static const char meanings[] = "\b\f\n\r\t\"\\/";
    struct bytes rest = { string->start + 1, string->len - 2 };
    struct buffer out = { .arena = arena };

    if (!bytes_has(rest, '\\'))
        return rest;
    for (buffer_add(&out, bytes_cut(&rest, "\\")); rest.data;
         buffer_add(&out, bytes_cut(&rest, "\\"))) {
        const char letter = rest.data[0];
        rest = (struct bytes){ rest.data + 1, rest.len - 1 };
        if (letter == 'u')
            add_utf8(&out, take_code_point(&rest));
        else
            buffer_add_byte(&out, meanings[strchr(letters, letter) - letters]);
    }
    return buffer_bytes(&out);
}

struct bytes json_scalar(struct arena *arena, const struct json *value)
{
    const enum json_kind kind = json_kind(value);
    if (kind == JSON_STRING)
        return decode_string(arena, value);
    return kind == JSON_NUMBER || kind == JSON_BOOLEAN ? json_raw(value) : NO_BYTES;
}

static const struct json *child_after(const struct json *parent, const struct json *previous)
{
    const struct json *next = previous ? previous + previous->extent : parent + 1;
    return next < parent + parent->extent ? next : NULL;
}

const struct json *json_next_item(const struct json *array, const struct json *previous)
{
    return json_kind(array) == JSON_ARRAY ? child_after(array, previous) : NULL;
}

const struct json *json_next_name(const struct json *object, const struct json *previous)
{
    return json_kind(object) == JSON_OBJECT ? child_after(object, json_value_of(previous)) : NULL;
}

const struct json *json_value_of(const struct json *name)
{
    return name ? name + 1 : NULL;
}

static const struct json *member(const struct json *object, struct bytes wanted)
{
    JSON_EACH_MEMBER(name, object) {
        AUTO(arena) struct arena scratch = { 0 };
        if (name->len >= wanted.len + 2 && bytes_equal(decode_string(&scratch, name), wanted))
            return json_value_of(name);
    }
    return NULL;
}

const struct json *json_member(const struct json *object, const char *name)
{
    return member(object, bytes_of(name));
}

static const struct json *step(const struct json *value, struct bytes token)
{
    AUTO(arena) struct arena scratch = { 0 };
    int64_t index = 0;

    if (json_kind(value) == JSON_ARRAY && bytes_to_number(token, &index)) {
        JSON_EACH(item, value)
            if (index-- == 0)
                return item;
        return NULL;
    }
    if (!bytes_has(token, '~'))
        return member(value, token);

    struct buffer name = { .arena = &scratch };
    for (buffer_add(&name, bytes_cut(&token, "~")); token.data;
         buffer_add(&name, bytes_cut(&token, "~"))) {
        const bool slash = bytes_skip(&token, "1");
        if (!slash && !bytes_skip(&token, "0"))
            return NULL;
        buffer_add_byte(&name, slash ? '/' : '~');
    }
    return member(value, buffer_bytes(&name));
}

const struct json *json_at(const struct json *value, const char *pointer)
{
    struct bytes rest = bytes_of(pointer);

    if (bytes_cut(&rest, "/").len)
        return NULL;
    while (value && rest.data)
        value = step(value, bytes_cut(&rest, "/"));
    return value;
}

struct bytes json_scalar_at(struct arena *arena, const struct json *value, const char *pointer)
{
    return json_scalar(arena, json_at(value, pointer));
}

bool json_true_at(const struct json *value, const char *pointer)
{
    return bytes_is(json_raw(json_at(value, pointer)), "true");
}
