/* Bytes to tokens. Nothing here depends on the locale or on an encoding. */
#include "gem.h"

char gem_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

gem_span gem_span_of(const char *string)
{
    gem_span span = {string, strlen(string)};
    return span;
}

bool gem_equals_any_case(gem_span span, const char *word)
{
    for (size_t i = 0; i < span.size; i++)
        if (gem_lower(span.bytes[i]) != gem_lower(word[i]))
            return false;
    return word[span.size] == '\0';
}

int gem_compare_any_case(const char *left, const char *right)
{
    size_t same = 0;
    while (left[same] && gem_lower(left[same]) == gem_lower(right[same]))
        same++;
    return (unsigned char)gem_lower(left[same]) - (unsigned char)gem_lower(right[same]);
}

/* Text holds no NUL, so that stands for the end. */
static char gem_peek(const gem_cursor *cursor, uint32_t ahead)
{
    return cursor->at + ahead < cursor->end ? cursor->bytes[cursor->at + ahead] : '\0';
}

static bool gem_at_byte_order_mark(const gem_cursor *cursor)
{
    return gem_peek(cursor, 0) == '\xEF' && gem_peek(cursor, 1) == '\xBB' &&
           gem_peek(cursor, 2) == '\xBF';
}

gem_cursor gem_cursor_over(gem_span content)
{
    gem_cursor cursor = ZEROED;
    cursor.bytes = content.bytes;
    cursor.end = (uint32_t)content.size;
    cursor.line = cursor.column = 1;
    if (gem_at_byte_order_mark(&cursor))
        cursor.at = 3;
    return cursor;
}

void gem_advance(gem_cursor *cursor)
{
    char passed = cursor->bytes[cursor->at++];
    cursor->column++;
    if (passed == '\n' || (passed == '\r' && gem_peek(cursor, 0) != '\n')) {
        cursor->line++;
        cursor->column = 1;
    }
    for (; cursor->mark_count > 0 && cursor->marks->offset == cursor->at; cursor->mark_count--)
        cursor->column = cursor->marks++->column;
}

static void gem_advance_by(gem_cursor *cursor, uint32_t count)
{
    while (count-- > 0)
        gem_advance(cursor);
}

static bool gem_ends_line(char byte)
{
    return byte == '\n' || byte == '\r' || byte == '\0';
}

/* Joined files have byte-order marks in the middle, and pasted text has no-break spaces. */
static uint32_t gem_blank_size(const gem_cursor *cursor)
{
    char byte = gem_peek(cursor, 0);
    if ((unsigned char)byte < 0x80)
        return byte != '\0' && byte <= ' ';
    if (byte == '\xC2' && gem_peek(cursor, 1) == '\xA0')
        return 2;
    return gem_at_byte_order_mark(cursor) ? 3 : 0;
}

void gem_skip_blanks(gem_cursor *cursor)
{
    for (;;) {
        if (gem_peek(cursor, 0) == ';')
            while (!gem_ends_line(gem_peek(cursor, 0)))
                gem_advance(cursor);
        uint32_t size = gem_blank_size(cursor);
        if (size == 0)
            return;
        gem_advance_by(cursor, size);
    }
}

/* An escaped quote or backslash is one character, so that it ends nothing. */
static uint32_t gem_character_size(const gem_cursor *cursor, uint32_t ahead)
{
    if (gem_peek(cursor, ahead) != '\\')
        return 1;
    char next = gem_peek(cursor, ahead + 1);
    return next == '"' || next == '\\' ? 2 : 1;
}

static void gem_lex_string(gem_cursor *cursor, gem_token *token)
{
    uint32_t size = 0;
    gem_advance(cursor);
    while (gem_peek(cursor, size) != '"' && !gem_ends_line(gem_peek(cursor, size)))
        size += gem_character_size(cursor, size);
    bool is_closed = gem_peek(cursor, size) == '"';
    if (!is_closed) {
        /* The quote most likely belongs before the bracket, and then no other error follows. */
        for (size = 0; !strchr("})\r\n", gem_peek(cursor, size));)
            size++;
    }
    token->kind = is_closed ? GEM_STRING : GEM_BROKEN_STRING;
    token->span.bytes = cursor->bytes + cursor->at;
    token->span.size = size;
    gem_advance_by(cursor, size + is_closed);
}

static gem_token_kind gem_kind_begun_by(char byte)
{
    switch (byte) {
    case '\0':
    case ';':
        return GEM_END;
    case '{':
        return GEM_OPEN;
    case '}':
        return GEM_CLOSE;
    case '(':
        return GEM_OPEN_FORM;
    case ')':
        return GEM_CLOSE_FORM;
    case '"':
        return GEM_STRING;
    default:
        return GEM_WORD;
    }
}

gem_token gem_lex(gem_frame *frame)
{
    gem_cursor *cursor = &frame->cursor;
    gem_skip_blanks(cursor);
    uint32_t start = cursor->at;
    gem_token token = {gem_kind_begun_by(gem_peek(cursor, 0)),
                       {cursor->bytes + start, 0},
                       {frame->origin, cursor->line, cursor->column}};
    if (token.kind == GEM_STRING) {
        gem_lex_string(cursor, &token);
        return token;
    }
    if (token.kind == GEM_WORD) {
        while (gem_kind_begun_by(gem_peek(cursor, 0)) == GEM_WORD && gem_blank_size(cursor) == 0)
            gem_advance_by(cursor, gem_character_size(cursor, 0));
    } else if (token.kind != GEM_END) {
        gem_advance(cursor);
    }
    token.span.size = cursor->at - start;
    return token;
}

bool gem_read_form(gem_frame *frame, gem_frame *inside)
{
    *inside = *frame;
    for (size_t depth = 1; depth > 0;) {
        gem_token_kind kind = gem_lex(frame).kind;
        if (kind == GEM_END)
            return false;
        depth += kind == GEM_OPEN_FORM;
        depth -= kind == GEM_CLOSE_FORM;
    }
    inside->cursor.end = frame->cursor.at - 1;
    return true;
}

const char *gem_token_string(gem_loader *loader, const gem_token *token)
{
    static const char escapes[] = "\\\"nrt";
    char *string = arena_copy(&loader->storage, token->span.bytes, token->span.size);
    if (!string || token->kind == GEM_WORD)
        return string;
    char *out = string;
    for (const char *in = string; *in; in++) {
        const char *escape = in[0] == '\\' && in[1] ? strchr(escapes, in[1]) : NULL;
        *out++ = escape ? "\\\"\n\r\t"[escape - escapes] : *in;
        in += escape != NULL;
    }
    *out = '\0';
    return string;
}
