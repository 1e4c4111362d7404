/* Tokens to a tree of blocks. Only machines are kept. After a missing brace it finds its way
 * again, so that one mistake makes one error. */
#include "gem.h"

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
    /* A block that was closed by a brace that looks like its parent's; and how deep it was. */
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

static void gem_abandon_to(gem_parser *parser, size_t depth)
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
            gem_abandon_to(parser, depth);
            return;
        }
        if (depth == 1 && gem_belongs_in(keyword, GEM_FSM))
            gem_abandon_to(parser, 0);
    }
}

/* Where the block's node goes, or NULL if it is skipped. */
static gem_node ***gem_home_for(gem_parser *parser, gem_keyword keyword)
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
    gem_node ***home = gem_home_for(parser, block.keyword);
    block.node = home ? gem_add_node(parser->loader, home, block.keyword, word) : NULL;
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
    gem_token token = gem_next(parser->loader);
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
    if (gem_spend(loader, block->place, file->content.size))
        gem_enter_file(loader, block->place, file, gem_cursor_over(file->content));
}

/* If a block turns out to be left open, the innermost one that took another's brace is to blame. */
static void gem_judge_brace(gem_parser *parser, const gem_open_block *block, gem_place brace)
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
                gem_take_form(&rest, &form);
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
    gem_judge_brace(parser, block, brace);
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
    gem_token token = gem_next(loader);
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
        token = gem_next(loader);
    }
    gem_abandon_to(&parser, 0);
}

void gem_read_top_file(gem_loader *loader, gem_place whole, gem_file *file)
{
    gem_place nowhere = ZEROED;
    if (!gem_is_text(loader, whole, file) || !gem_spend(loader, whole, file->content.size))
        return;
    gem_enter_file(loader, nowhere, file, gem_cursor_over(file->content));
    gem_read_blocks(loader);
}
