/* Carries out the forms in parentheses: include, define, macro calls and mod. The texts being
 * read are on a stack of their own, so that no file can exhaust the C stack. */
#include "gem.h"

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
    bool negated = name.kind == GEM_WORD && gem_spells(name.span, "not");
    if (negated)
        name = gem_lex(form);
    if (!gem_expect_string(loader, name, "mod", "a mod's name"))
        return;
    bool present = false;
    for (lode_names mod = loader->def->mods; mod && *mod; mod++)
        present |= gem_spells(name.span, *mod);
    if (present != negated && gem_spend(loader, place, form->cursor.end - form->cursor.at))
        gem_push_frame(loader, place, *form);
}

/* Carries out the form that `open` begins. True if it is a formula, which `open` then spans. */
static bool gem_carry_out(gem_loader *loader, gem_frame *frame, gem_token *open)
{
    gem_frame form;
    gem_place place = open->place;
    bool is_closed = gem_take_form(frame, &form);
    gem_token head = gem_lex(&form);
    if (!is_closed) {
        gem_report(loader, GEM_ERROR, place, "syntax", "", "'(%.*s' is never closed",
                   GEM_SHOWN(head.span));
    } else if (head.kind == GEM_STRING) {
        gem_call_macro(loader, &form, place, head.span);
    } else if (gem_spells(head.span, "include")) {
        gem_include(loader, &form, place);
    } else if (gem_spells(head.span, "define")) {
        gem_define_macro(loader, &form, place);
    } else if (gem_spells(head.span, "mod")) {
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

gem_token gem_next(gem_loader *loader)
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
        else if (token.kind == GEM_OPEN_FORM ? gem_carry_out(loader, frame, &token)
                                             : token.kind != GEM_CLOSE_FORM)
            return token;
    }
    gem_token end = {GEM_END, {"", 0}, {NULL, 0, 0}};
    return end;
}
