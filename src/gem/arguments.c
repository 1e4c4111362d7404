/* The arguments of a macro call or an include, and their textual replacement. */
#include "gem.h"

/* What reading an argument counts towards the limit on expansion, besides its bytes. */
enum { GEM_ARGUMENT_COST = 8 };

typedef struct gem_argument {
    gem_span name, value;
    gem_span unquoted; /* the value as it goes into a string */
    char number[2];    /* the name of a positional one */
} gem_argument;

typedef struct gem_arguments {
    gem_argument items[GEM_MAX_ARGUMENTS];
    size_t count, positional_count;
} gem_arguments;

/* ---- Reading them ---- */

/* Puts a value on one line, without comments, so that the body's lines keep their numbers. */
static void gem_set_value(gem_loader *loader, gem_argument *argument, gem_frame value)
{
    text *line = &loader->scratch;
    size_t token_count = 0;
    gem_token_kind kind = GEM_END;
    for (;; token_count++) {
        uint32_t before = value.cursor.at;
        gem_skip_blanks(&value.cursor);
        uint32_t start = value.cursor.at;
        if (start == value.cursor.end)
            break;
        if (token_count > 0 && start > before)
            text_add_bytes(line, " ", 1);
        kind = gem_lex(&value).kind;
        text_add_bytes(line, value.cursor.bytes + start, value.cursor.at - start);
    }
    argument->value = argument->unquoted = gem_keep_scratch(loader);
    if (token_count == 1 && kind == GEM_STRING && !gem_halted(loader)) {
        argument->unquoted.bytes++;
        argument->unquoted.size -= 2;
    }
}

static void gem_name_by_position(gem_arguments *arguments, gem_argument *argument)
{
    size_t position = arguments->positional_count++;
    argument->number[0] = (char)('0' + position / 10);
    argument->number[1] = (char)('0' + position % 10);
    argument->name.size = position < 10 ? 1 : 2;
    argument->name.bytes = argument->number + 2 - argument->name.size;
}

/* After a word: takes the `(value)` that makes it a name. Among positional arguments, a call or
 * a formula that stands apart is an argument of its own. */
static bool gem_take_named_value(gem_frame *call, bool positional, gem_frame *value)
{
    gem_frame ahead = *call;
    if (gem_lex(&ahead).kind != GEM_OPEN_FORM)
        return false;
    bool stands_apart = ahead.cursor.at > call->cursor.at + 1;
    if (positional && stands_apart && strchr("\"+-*/", ahead.cursor.bytes[ahead.cursor.at]))
        return false;
    *call = ahead;
    return gem_take_form(call, value);
}

static bool gem_read_arguments(gem_loader *loader, gem_frame *call, gem_arguments *arguments)
{
    bool positional = false;
    arguments->count = arguments->positional_count = 0;
    while (!gem_halted(loader)) {
        gem_frame value = *call;
        gem_token token = gem_lex(call);
        if (token.kind == GEM_END)
            return true;
        if (token.kind == GEM_WORD && !positional && gem_spells(token.span, "args")) {
            positional = true;
            continue;
        }
        bool is_named = token.kind == GEM_WORD && gem_take_named_value(call, positional, &value);
        bool is_value =
            token.kind == GEM_WORD || token.kind == GEM_STRING || token.kind == GEM_OPEN_FORM;
        if (!is_named && !(positional && is_value)) {
            gem_report(loader, GEM_ERROR, token.place, "syntax", "",
                       "'%.*s' is not an argument: write args VALUE... or NAME(VALUE)",
                       GEM_SHOWN(token.span));
            return false;
        }
        if (arguments->count == GEM_MAX_ARGUMENTS) {
            gem_report(loader, GEM_LIMIT, token.place, "limit", "",
                       "more than the limit of %d arguments", GEM_MAX_ARGUMENTS);
            return false;
        }
        gem_argument *argument = &arguments->items[arguments->count++];
        argument->name = token.span;
        if (!is_named) {
            gem_frame inside;
            if (token.kind == GEM_OPEN_FORM)
                gem_take_form(call, &inside);
            value.cursor.end = call->cursor.at;
            gem_name_by_position(arguments, argument);
        }
        gem_set_value(loader, argument, value);
        gem_spend(loader, token.place, GEM_ARGUMENT_COST);
    }
    return false;
}

/* ---- Replacing them ---- */

/* The argument with the longest name that follows the `%` at the cursor. */
static const gem_argument *gem_match_argument(const gem_arguments *arguments,
                                              const gem_cursor *cursor, size_t *compared)
{
    const gem_argument *best = NULL;
    const char *after = cursor->bytes + cursor->at + 1;
    size_t room = cursor->end - cursor->at - 1;
    for (size_t i = 0; i < arguments->count; i++) {
        gem_span name = arguments->items[i].name;
        size_t same = 0;
        while (same < name.size && same < room && after[same] == name.bytes[same])
            same++;
        *compared += same + 1;
        if (same == name.size && (!best || name.size >= best->name.size))
            best = &arguments->items[i];
    }
    return best;
}

typedef enum gem_context { GEM_IN_CODE, GEM_IN_STRING, GEM_IN_ESCAPE, GEM_IN_COMMENT } gem_context;

static gem_context gem_context_after(gem_context context, char byte)
{
    if (byte == '\n' || byte == '\r')
        return GEM_IN_CODE;
    switch (context) {
    case GEM_IN_CODE:
        return byte == '"' ? GEM_IN_STRING : byte == ';' ? GEM_IN_COMMENT : GEM_IN_CODE;
    case GEM_IN_STRING:
        return byte == '"' ? GEM_IN_CODE : byte == '\\' ? GEM_IN_ESCAPE : GEM_IN_STRING;
    case GEM_IN_ESCAPE:
        return GEM_IN_STRING;
    default:
        return GEM_IN_COMMENT;
    }
}

/* Moves the text from `*copied` up to the cursor into the expansion. */
static void gem_copy_up_to(gem_loader *loader, const gem_cursor *cursor, uint32_t *copied)
{
    text_add_bytes(&loader->scratch, cursor->bytes + *copied, cursor->at - *copied);
    *copied = cursor->at;
}

static bool gem_mark_column(gem_loader *loader, gem_place place, const gem_cursor *cursor)
{
    gem_mark mark = {(uint32_t)loader->scratch.bytes.count, cursor->column};
    return gem_spend(loader, place, sizeof mark) && GEM_PUSH(loader, loader->marks, mark);
}

/* Writes the body, with its arguments in place, to `scratch`, and its marks to `marks`. */
static bool gem_expand(gem_loader *loader, gem_place place, const gem_arguments *arguments,
                       gem_cursor body)
{
    gem_context context = GEM_IN_CODE;
    uint32_t copied = body.at;
    while (body.at < body.end) {
        const gem_argument *argument = NULL;
        uint32_t marks_ahead = body.mark_count;
        if (body.bytes[body.at] == '%' && context != GEM_IN_COMMENT) {
            size_t compared = 0;
            argument = gem_match_argument(arguments, &body, &compared);
            if (!gem_spend(loader, place, compared + (argument ? argument->value.size : 0)))
                return false;
        }
        if (argument) {
            gem_span value = context == GEM_IN_CODE ? argument->value : argument->unquoted;
            gem_copy_up_to(loader, &body, &copied);
            text_add_bytes(&loader->scratch, value.bytes, value.size);
            for (size_t i = 0; i < argument->name.size; i++)
                gem_advance(&body);
            copied = body.at + 1;
        }
        context = gem_context_after(context, argument ? '%' : body.bytes[body.at]);
        gem_advance(&body);
        if (argument || body.mark_count != marks_ahead) {
            gem_copy_up_to(loader, &body, &copied);
            if (!gem_mark_column(loader, place, &body))
                return false;
        }
    }
    gem_copy_up_to(loader, &body, &copied);
    return true;
}

static void gem_keep_marks(gem_loader *loader, gem_cursor *body)
{
    size_t count = loader->marks.count;
    gem_mark *marks = ARENA_NEW(&loader->storage, gem_mark, count);
    body->marks = marks;
    body->mark_count = 0;
    for (size_t i = 0; marks && i < count; i++) {
        /* A cursor takes marks as it advances, and so would never take one at its start. */
        if (loader->marks.items[i].offset == 0)
            body->column = loader->marks.items[i].column;
        else
            marks[body->mark_count++] = loader->marks.items[i];
    }
    loader->marks.count = 0;
}

bool gem_substitute(gem_loader *loader, gem_frame *call, gem_place place, gem_cursor *body)
{
    gem_arguments arguments;
    if (!gem_spend(loader, place, body->end - body->at) ||
        !gem_read_arguments(loader, call, &arguments))
        return false;
    if (arguments.count == 0)
        return true;
    if (!gem_expand(loader, place, &arguments, *body))
        return false;
    gem_span expansion = gem_keep_scratch(loader);
    body->bytes = expansion.bytes;
    body->at = 0;
    body->end = (uint32_t)expansion.size;
    gem_keep_marks(loader, body);
    return !gem_halted(loader);
}
