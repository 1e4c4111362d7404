/* Turns tokens into a tree of blocks, and reads the values in them. Only machines are kept. The
 * parser recovers from a missing or extra brace, so that one mistake makes one error. */
#include "gem.h"

/* ---- Keywords, and the blocks in which each belongs ---- */

#define GEM_WORD_OF(literal) literal, sizeof(literal) - 1
#define GEM_IN(keyword) (1U << (keyword))

/* In the order of gem_keyword. */
static const struct {
    const char *name;
    size_t size;
    unsigned parents;
} gem_keywords[GEM_UNKNOWN] = {
    {GEM_WORD_OF("fsm"), 0},
    {GEM_WORD_OF("extension"), 0},
    {GEM_WORD_OF("State"), GEM_IN(GEM_FSM)},
    {GEM_WORD_OF("Request"), GEM_IN(GEM_FSM)},
    {GEM_WORD_OF("subset"), GEM_IN(GEM_FSM)},
    {GEM_WORD_OF("Start"), GEM_IN(GEM_FSM)},
    {GEM_WORD_OF("split"), GEM_IN(GEM_FSM) | GEM_IN(GEM_STATE) | GEM_IN(GEM_SWITCH)},
    {GEM_WORD_OF("switch"), GEM_IN(GEM_FSM) | GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("to"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("from"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("fromTagged"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("transit"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("tag"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("condition"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("priority"), GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("interrupt"), GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("duration"), GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("exit"), GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("enable"), GEM_IN(GEM_SUBSET)},
    {GEM_WORD_OF("disable"), GEM_IN(GEM_SUBSET)},
    {GEM_WORD_OF("link"), GEM_IN(GEM_SWITCH)},
};

static gem_keyword gem_keyword_of(gem_span word)
{
    for (int keyword = 0; keyword < GEM_UNKNOWN; keyword++)
        if (word.size == gem_keywords[keyword].size &&
            gem_equals_any_case(word, gem_keywords[keyword].name))
            return (gem_keyword)keyword;
    return GEM_UNKNOWN;
}

bool gem_belongs_in(gem_keyword inner, gem_keyword outer)
{
    return inner < GEM_UNKNOWN && (gem_keywords[inner].parents & GEM_IN(outer)) != 0;
}

static const char *gem_nearest_keyword(const char *word, gem_keyword outer)
{
    const char *names[GEM_UNKNOWN];
    name_table table = ZEROED;
    table.names.items = names;
    for (int keyword = 0; keyword < GEM_UNKNOWN; keyword++)
        if (gem_belongs_in((gem_keyword)keyword, outer))
            names[table.names.count++] = gem_keywords[keyword].name;
    return names_nearest(&table, table.names.count, word);
}

void gem_warn_of_block(gem_loader *loader, const gem_node *block, gem_keyword outer)
{
    const char *word = block->string;
    if (!*word || loader->warning_count > GEM_MAX_WARNINGS)
        return;
    const char *nearest = gem_nearest_keyword(word, outer);
    gem_report(loader, GEM_WARNING, block->place, "unknown-keyword", word,
               "'{%.80s' means nothing in '{%s', and is skipped%s%s%s", word,
               gem_keywords[outer].name, nearest ? " (did you mean '{" : "", nearest ? nearest : "",
               nearest ? "'?)" : "");
}

/* ---- Parsing ---- */

typedef struct gem_open_block {
    gem_keyword keyword;
    gem_span word;
    gem_place place;
    gem_node *node; /* NULL if it is skipped */
    gem_node **values_end, **blocks_end;
    bool is_line;  /* the format gives it no blocks */
    gem_span path; /* of an extension */
} gem_open_block;

typedef struct gem_parser {
    gem_loader *loader;
    gem_open_block open[GEM_MAX_DEPTH];
    size_t depth;
    /* The block that most likely lacks its `}`, because the brace that closed it is indented like
     * its parent's. A depth of 0 means that there is none. */
    gem_open_block suspect;
    size_t suspect_depth;
} gem_parser;

static gem_open_block *gem_innermost(gem_parser *parser)
{
    return parser->depth > 0 ? &parser->open[parser->depth - 1] : NULL;
}

static gem_node *gem_add_node(gem_loader *loader, gem_node ***end, gem_keyword keyword,
                              const gem_token *token)
{
    if (++loader->item_count > GEM_MAX_ITEMS)
        gem_report(loader, GEM_LIMIT, token->place, "limit", "",
                   "more than the limit of %d blocks and values", GEM_MAX_ITEMS);
    gem_node *node = ARENA_NEW(&loader->storage, gem_node, 1);
    if (!node)
        return NULL;
    node->keyword = keyword;
    node->string = gem_token_string(loader, token);
    node->place = token->place;
    **end = node;
    *end = &node->next;
    return node;
}

static void gem_report_unclosed(gem_parser *parser, size_t depth)
{
    for (; parser->depth > depth; parser->depth--) {
        const gem_open_block *block = gem_innermost(parser);
        if (parser->suspect_depth > parser->depth) {
            block = &parser->suspect;
            parser->suspect_depth = 0;
        }
        gem_report(parser->loader, GEM_ERROR, block->place, "syntax", "", "'{%.*s' is never closed",
                   GEM_SHOWN(block->word));
    }
}

/* A keyword that belongs in a block further out shows that those in between were left open. */
static void gem_recover_for(gem_parser *parser, gem_keyword keyword)
{
    for (size_t depth = parser->depth; depth > 0 && parser->open[depth - 1].node; depth--) {
        const gem_open_block *outer = &parser->open[depth - 1];
        if (outer->keyword == GEM_UNKNOWN)
            return;
        if (!outer->is_line && gem_belongs_in(keyword, outer->keyword)) {
            gem_report_unclosed(parser, depth);
            return;
        }
        if (depth == 1 && gem_belongs_in(keyword, GEM_FSM))
            gem_report_unclosed(parser, 0);
    }
}

/* Where the block's node goes, or NULL if it is skipped. */
static gem_node ***gem_list_for_block(gem_parser *parser, gem_keyword keyword)
{
    gem_open_block *outer = gem_innermost(parser);
    if (outer && outer->node)
        return &outer->blocks_end;
    if (keyword == GEM_FSM || (!outer && gem_belongs_in(keyword, GEM_FSM)))
        return &parser->loader->outermost_end;
    return NULL;
}

static bool gem_is_line(gem_keyword keyword, const gem_open_block *outer)
{
    if (keyword == GEM_SWITCH)
        return outer && outer->keyword != GEM_FSM;
    return keyword > GEM_SUBSET;
}

/* `word` has the place of the brace before it. */
static void gem_open(gem_parser *parser, const gem_token *word)
{
    gem_open_block block = ZEROED;
    block.keyword = gem_keyword_of(word->span);
    block.word = word->span;
    block.place = word->place;
    gem_recover_for(parser, block.keyword);
    if (parser->depth == GEM_MAX_DEPTH) {
        gem_report(parser->loader, GEM_LIMIT, block.place, "limit", "",
                   "blocks nest deeper than the limit of %d", GEM_MAX_DEPTH);
        return;
    }
    gem_node ***list = gem_list_for_block(parser, block.keyword);
    block.node = list ? gem_add_node(parser->loader, list, block.keyword, word) : NULL;
    if (block.node) {
        const gem_open_block *outer = gem_innermost(parser);
        block.values_end = &block.node->values;
        block.blocks_end = &block.node->blocks;
        block.is_line = gem_is_line(block.keyword, outer);
        if (outer && outer->node && !gem_belongs_in(block.keyword, outer->keyword))
            block.keyword = GEM_UNKNOWN;
    }
    parser->open[parser->depth++] = block;
}

/* Reads the keyword after a brace, and returns it, or whatever stands in its place. */
static gem_token gem_begin_block(gem_parser *parser, gem_place brace)
{
    gem_token token = gem_next_token(parser->loader);
    gem_token word = {GEM_WORD, {"", 0}, brace};
    const gem_open_block *outer = gem_innermost(parser);
    if (token.kind == GEM_WORD)
        word.span = token.span;
    else if (outer && outer->node && outer->keyword != GEM_UNKNOWN)
        gem_report(parser->loader, GEM_ERROR, brace, "syntax", "",
                   "'{' is not followed by a keyword");
    gem_open(parser, &word);
    return token;
}

static void gem_follow_extension(gem_loader *loader, const gem_open_block *block)
{
    gem_file *file = gem_resolve(loader, block->place, block->path, GEM_WARNING);
    /* It is read once, unless that reading no longer counts: see gem_is_read_twice. */
    if (!file || (file->read_for && !file->read_for->included))
        return;
    if (gem_count_expansion(loader, block->place, file->content.size))
        gem_enter_file(loader, block->place, file, gem_cursor_over(file->content));
}

/* If a block turns out to be left open, the innermost one that took another's brace is to blame. */
static void gem_update_suspect(gem_parser *parser, const gem_open_block *block, gem_place brace)
{
    bool looks_right = brace.origin == block->place.origin &&
                       (brace.line == block->place.line || brace.column >= block->place.column);
    bool holds_suspect = parser->suspect_depth > parser->depth;
    if (looks_right && holds_suspect) {
        parser->suspect_depth = 0;
    } else if (!looks_right && !holds_suspect) {
        parser->suspect = *block;
        parser->suspect_depth = parser->depth;
    }
}

/* Whether the rest of a text has a `}` for each of its blocks that is open. */
static bool gem_closes_its_blocks_later(gem_parser *parser, const gem_origin *origin)
{
    gem_loader *loader = parser->loader;
    long open = 0;
    for (size_t i = 0; i < parser->depth; i++)
        open += parser->open[i].place.origin == origin;
    for (size_t i = 0; i < loader->frame_count; i++) {
        gem_frame rest = loader->frames[i], form;
        if (rest.origin != origin)
            continue;
        loader->looked_ahead += rest.cursor.end - rest.cursor.at;
        if (loader->looked_ahead > GEM_MAX_EXPANDED)
            return false;
        for (gem_token_kind kind; (kind = gem_lex(&rest).kind) != GEM_END;) {
            open += (kind == GEM_OPEN) - (kind == GEM_CLOSE);
            if (kind == GEM_OPEN_FORM)
                gem_read_form(&rest, &form);
        }
    }
    return open <= 0;
}

static bool gem_machine_goes_on(const gem_loader *loader)
{
    gem_frame rest = loader->frames[loader->frame_count - 1];
    gem_token_kind kind = gem_lex(&rest).kind;
    return kind == GEM_OPEN_FORM ||
           (kind == GEM_OPEN && gem_belongs_in(gem_keyword_of(gem_lex(&rest).span), GEM_FSM));
}

/* A `}` too many would close another file's block, or end the machine early. All that follows would
 * then be misread, and the error would name the last brace of the outer file. */
static bool gem_is_stray(gem_parser *parser, const gem_open_block *block, gem_place brace)
{
    bool is_suspect = brace.origin == block->place.origin
                          ? block->keyword == GEM_FSM && gem_machine_goes_on(parser->loader)
                          : !brace.origin->macro;
    return is_suspect && gem_closes_its_blocks_later(parser, block->place.origin);
}

static void gem_close(gem_parser *parser, gem_place brace)
{
    const gem_open_block *block = gem_innermost(parser);
    if (!block || gem_is_stray(parser, block, brace)) {
        gem_report(parser->loader, GEM_ERROR, brace, "syntax", "", "this '}' closes no block");
        return;
    }
    gem_update_suspect(parser, block, brace);
    parser->depth--;
    if (block->path.bytes)
        gem_follow_extension(parser->loader, block);
}

static void gem_add_value(gem_parser *parser, const gem_token *token)
{
    gem_open_block *block = gem_innermost(parser);
    if (token->kind == GEM_WORD && (!block || block->node))
        gem_warn_of_comment(parser->loader, token);
    if (block && block->node)
        gem_add_node(parser->loader, &block->values_end,
                     token->kind == GEM_WORD ? GEM_BARE_VALUE : GEM_QUOTED_VALUE, token);
    else if (block && block->keyword == GEM_EXTENSION)
        block->path = token->span;
}

static void gem_read_blocks(gem_loader *loader)
{
    gem_parser parser;
    parser.loader = loader;
    parser.depth = parser.suspect_depth = 0;
    loader->skipping = false;
    gem_token token = gem_next_token(loader);
    while (token.kind != GEM_END) {
        if (token.kind == GEM_OPEN) {
            token = gem_begin_block(&parser, token.place);
            if (token.kind != GEM_WORD)
                continue;
        } else if (token.kind == GEM_CLOSE) {
            gem_close(&parser, token.place);
        } else {
            gem_add_value(&parser, &token);
        }
        loader->skipping = parser.depth > 0 && !gem_innermost(&parser)->node;
        token = gem_next_token(loader);
    }
    gem_report_unclosed(&parser, 0);
}

void gem_read_top_file(gem_loader *loader, gem_place whole, gem_file *file)
{
    gem_place nowhere = ZEROED;
    if (!gem_is_text(loader, whole, file) ||
        !gem_count_expansion(loader, whole, file->content.size))
        return;
    gem_enter_file(loader, nowhere, file, gem_cursor_over(file->content));
    gem_read_blocks(loader);
}

/* ---- A block's values, as names and numbers ---- */

static bool gem_has_placeholder(const char *string)
{
    const char *percent = strchr(string, '%');
    char next = percent ? gem_lower(percent[1]) : '\0';
    return (next >= '0' && next <= '9') || (next >= 'a' && next <= 'z');
}

/* Catches what would otherwise quietly become a name that nobody meant. */
static bool gem_check_value(gem_loader *loader, const gem_node *value)
{
    const char *string = value->string;
    if (strlen(string) > LODE_MAX_NAME) {
        gem_report(loader, GEM_LIMIT, value->place, "limit", "",
                   "\"%.40s...\" is longer than the limit of %d bytes", string, LODE_MAX_NAME);
        return false;
    }
    if (value->keyword == GEM_BARE_VALUE &&
        (string[0] == '\'' || strncmp(string, "\xE2\x80", 2) == 0)) {
        gem_report(loader, GEM_ERROR, value->place, "syntax", "",
                   "%.80s needs straight double quotes (\")", string);
        return false;
    }
    gem_warn_of_comma(loader, value);
    if (value->place.origin->caller.origin && gem_has_placeholder(string))
        gem_report(loader, GEM_WARNING, value->place, "missing-argument", string,
                   "no argument was given for the %% in \"%.80s\"", string);
    return true;
}

lode_names gem_values(gem_loader *loader, const gem_node *block, size_t fewest, size_t most,
                      const char *takes)
{
    const gem_node *value = block->values;
    bool are_valid = true;
    loader->list.count = 0;
    for (; value && loader->list.count < most; value = value->next) {
        are_valid &= gem_check_value(loader, value);
        if (!GEM_PUSH(loader, loader->list, value->string))
            return NULL;
    }
    if (value)
        gem_report(
            loader, GEM_ERROR, value->place, "syntax", "",
            "'{%s' takes %s, and \"%.80s\" is one too many%s", block->string, takes, value->string,
            gem_looks_like_comment(gem_span_of(value->string)) ? " (a comment starts with ';')"
                                                               : "");
    if (loader->list.count < fewest) {
        gem_report(loader, GEM_ERROR, block->place, "syntax", "", "'{%s' needs %s", block->string,
                   takes);
        return NULL;
    }
    return are_valid && GEM_PUSH(loader, loader->list, NULL) ? loader->list.items : NULL;
}

lode_names gem_line_values(gem_loader *loader, const gem_node *block, size_t fewest, size_t most,
                           const char *takes)
{
    for (const gem_node *inner = block->blocks; inner; inner = inner->next)
        gem_warn_of_block(loader, inner, block->keyword);
    return gem_values(loader, block, fewest, most, takes);
}

bool gem_whole_number(gem_loader *loader, const gem_node *value, const char *what, int32_t lowest,
                      int32_t highest, int32_t *number)
{
    double parsed = 0;
    if (!number_parse(value->string, strlen(value->string), &parsed) || parsed < lowest ||
        parsed > highest || parsed != (int32_t)parsed) {
        gem_report(loader, GEM_ERROR, value->place, "syntax", "",
                   "%s must be a whole number from %ld to %ld, not \"%.80s\"", what, (long)lowest,
                   (long)highest, value->string);
        return false;
    }
    *number = (int32_t)parsed;
    return true;
}
