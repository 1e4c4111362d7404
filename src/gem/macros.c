/* Carries out the forms in parentheses: include, define, macro calls and mod. The texts being
 * read are on a stack of their own, so that no file can exhaust the C stack. */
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

/* ---- Reading arguments ---- */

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
    return gem_read_form(call, value);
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
        if (token.kind == GEM_WORD && !positional && gem_equals_any_case(token.span, "args")) {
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
                gem_read_form(call, &inside);
            value.cursor.end = call->cursor.at;
            gem_name_by_position(arguments, argument);
        }
        gem_set_value(loader, argument, value);
        gem_count_expansion(loader, token.place, GEM_ARGUMENT_COST);
    }
    return false;
}

/* ---- Replacing arguments ---- */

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
    gem_column_mark mark = {(uint32_t)loader->scratch.bytes.count, cursor->column};
    return gem_count_expansion(loader, place, sizeof mark) && GEM_PUSH(loader, loader->marks, mark);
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
            if (!gem_count_expansion(loader, place,
                                     compared + (argument ? argument->value.size : 0)))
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
    gem_column_mark *marks = ARENA_NEW(&loader->storage, gem_column_mark, count);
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

/* Reads the rest of a call or include as arguments, and puts them into `body`. */
static bool gem_substitute(gem_loader *loader, gem_frame *call, gem_place place, gem_cursor *body)
{
    gem_arguments arguments;
    if (!gem_count_expansion(loader, place, body->end - body->at) ||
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

/* ---- Includes, macros and mods ---- */

/* What is missing from a block that is skipped anyway does the machine no harm. */
static gem_level gem_level_here(const gem_loader *loader)
{
    return loader->skipping ? GEM_WARNING : GEM_ERROR;
}

static void gem_push_frame(gem_loader *loader, gem_place place, gem_frame frame)
{
    if (loader->frame_count == COUNT_OF(loader->frames))
        gem_report(loader, GEM_LIMIT, place, "limit", "",
                   "includes, macros and mods nest deeper than the limit of %d", GEM_MAX_DEPTH);
    else if (++loader->expansions > GEM_MAX_EXPANSIONS)
        gem_report(loader, GEM_LIMIT, place, "limit", "",
                   "more than the limit of %d includes, macro calls and mods", GEM_MAX_EXPANSIONS);
    else
        loader->frames[loader->frame_count++] = frame;
}

static void gem_push_origin(gem_loader *loader, gem_origin origin, gem_cursor cursor)
{
    gem_origin *kept = ARENA_NEW(&loader->storage, gem_origin, 1);
    if (!kept)
        return;
    *kept = origin;
    gem_frame frame = {cursor, kept};
    gem_place whole = {kept, 0, 0};
    gem_push_frame(loader, origin.caller.origin ? origin.caller : whole, frame);
}

void gem_enter_file(gem_loader *loader, gem_place caller, gem_file *file, gem_cursor cursor)
{
    gem_origin origin = {file, NULL, caller};
    file->read_for = caller.origin ? loader->frames[0].origin->file : file;
    file->included |= caller.origin != NULL;
    gem_push_origin(loader, origin, cursor);
}

static bool gem_expect_string(gem_loader *loader, gem_token token, const char *form,
                              const char *what)
{
    if (token.kind != GEM_STRING)
        gem_report(loader, gem_level_here(loader), token.place, "syntax", "",
                   "'(%s' needs %s in quotes", form, what);
    return token.kind == GEM_STRING;
}

static void gem_include(gem_loader *loader, gem_frame *form, gem_place place)
{
    gem_token path = gem_lex(form);
    if (!gem_expect_string(loader, path, "include", "a path"))
        return;
    /* The path is taken as written: in "fsm\request.inc", \r is no carriage return. */
    gem_file *file = gem_resolve(loader, place, path.span, gem_level_here(loader));
    if (!file)
        return;
    for (const gem_origin *outer = place.origin; outer; outer = outer->caller.origin) {
        if (outer->file == file && !outer->macro) {
            gem_report(loader, GEM_ERROR, place, "cycle", "", "\"%s\" includes itself", file->name);
            return;
        }
    }
    gem_cursor cursor = gem_cursor_over(file->content);
    if (gem_substitute(loader, form, place, &cursor))
        gem_enter_file(loader, place, file, cursor);
}

/* The name lasts until `scratch` is next used. */
static const char *gem_macro_name(gem_loader *loader, gem_span span)
{
    text_add_bytes(&loader->scratch, span.bytes, span.size);
    const char *name = text_string(&loader->scratch);
    loader->scratch.bytes.count = 0;
    return name;
}

static void gem_define_macro(gem_loader *loader, gem_frame *form, gem_place place)
{
    gem_token name = gem_lex(form);
    if (!gem_expect_string(loader, name, "define", "a name"))
        return;
    gem_macro macro = {form->cursor, place.origin->file};
    lode_id id =
        names_intern(&loader->macro_names, &loader->storage, gem_macro_name(loader, name.span));
    if (id == GEM_MAX_MACROS)
        gem_report(loader, GEM_LIMIT, place, "limit", "", "more than the limit of %d macros",
                   GEM_MAX_MACROS);
    else if ((size_t)id < loader->macros.count)
        loader->macros.items[id] = macro;
    else
        (void)GEM_PUSH(loader, loader->macros, macro);
}

static void gem_report_unknown_macro(gem_loader *loader, gem_place place, const char *name)
{
    const char *nearest = gem_suggest(loader, &loader->macro_names, name);
    if (nearest)
        gem_report(loader, gem_level_here(loader), place, "unknown-macro", name,
                   "unknown macro \"%.80s\" (did you mean \"%s\"?)", name, nearest);
    else
        gem_report(loader, gem_level_here(loader), place, "unknown-macro", name,
                   "unknown macro \"%.80s\" (a define must come before its use)", name);
}

/* A macro may be in its own chain, through an argument. Only the limit shows that it is endless. */
static void gem_refuse_recursion(gem_loader *loader, gem_place place, const char *name)
{
    if (loader->frame_count < COUNT_OF(loader->frames))
        return;
    for (const gem_origin *outer = place.origin; outer; outer = outer->caller.origin)
        if (outer->macro == name)
            gem_report(loader, GEM_LIMIT, place, "limit", name,
                       "macro \"%.80s\" calls itself, past the limit of %d levels", name,
                       GEM_MAX_DEPTH);
}

static void gem_call_macro(gem_loader *loader, gem_frame *form, gem_place place, gem_span spelling)
{
    const char *name = gem_macro_name(loader, spelling);
    lode_id id = names_find(&loader->macro_names, name);
    if (id == LODE_NONE) {
        gem_report_unknown_macro(loader, place, name);
        return;
    }
    gem_macro macro = loader->macros.items[id];
    gem_origin origin = {macro.file, loader->macro_names.names.items[id], place};
    gem_refuse_recursion(loader, place, origin.macro);
    if (gem_substitute(loader, form, place, &macro.body))
        gem_push_origin(loader, origin, macro.body);
}

static void gem_apply_mod(gem_loader *loader, gem_frame *form, gem_place place)
{
    gem_token name = gem_lex(form);
    bool negated = name.kind == GEM_WORD && gem_equals_any_case(name.span, "not");
    if (negated)
        name = gem_lex(form);
    if (!gem_expect_string(loader, name, "mod", "a mod's name"))
        return;
    bool present = false;
    for (lode_names mod = loader->def->mods; mod && *mod; mod++)
        present |= gem_equals_any_case(name.span, *mod);
    if (present != negated &&
        gem_count_expansion(loader, place, form->cursor.end - form->cursor.at))
        gem_push_frame(loader, place, *form);
}

/* Carries out the form that `open` begins. True if it is a formula, which `open` then spans. */
static bool gem_expand_form(gem_loader *loader, gem_frame *frame, gem_token *open)
{
    gem_frame form;
    gem_place place = open->place;
    bool is_closed = gem_read_form(frame, &form);
    gem_token head = gem_lex(&form);
    if (!is_closed) {
        gem_report(loader, GEM_ERROR, place, "syntax", "", "'(%.*s' is never closed",
                   GEM_SHOWN(head.span));
    } else if (head.kind == GEM_STRING) {
        gem_call_macro(loader, &form, place, head.span);
    } else if (gem_equals_any_case(head.span, "include")) {
        gem_include(loader, &form, place);
    } else if (gem_equals_any_case(head.span, "define")) {
        gem_define_macro(loader, &form, place);
    } else if (gem_equals_any_case(head.span, "mod")) {
        gem_apply_mod(loader, &form, place);
    } else if (head.kind == GEM_WORD && strchr("+-*/", head.span.bytes[0])) {
        open->kind = GEM_WORD;
        open->span.size = (size_t)(frame->cursor.bytes + frame->cursor.at - open->span.bytes);
        return true;
    } else if (!loader->skipping) {
        const char *name = gem_macro_name(loader, head.span);
        gem_report(loader, GEM_WARNING, place, "unknown-keyword", name,
                   "'(%.80s' is not include, define, mod or a macro's quoted name, and is skipped",
                   name);
    }
    return false;
}

gem_token gem_next_token(gem_loader *loader)
{
    while (loader->frame_count > 0 && !gem_halted(loader)) {
        gem_frame *frame = &loader->frames[loader->frame_count - 1];
        gem_token token = gem_lex(frame);
        if (token.kind == GEM_BROKEN_STRING) {
            gem_report(loader, GEM_ERROR, token.place, "syntax", "",
                       "the string \"%.*s is not closed on its line", GEM_SHOWN(token.span));
            token.kind = GEM_STRING;
        }
        if (token.kind == GEM_END)
            loader->frame_count--;
        else if (token.kind == GEM_OPEN_FORM ? gem_expand_form(loader, frame, &token)
                                             : token.kind != GEM_CLOSE_FORM)
            return token;
    }
    gem_token end = {GEM_END, {"", 0}, {NULL, 0, 0}};
    return end;
}
