/* Reads an expression with Lua's syntax and precedence, and checks its types. */
#include "assembly.h"

typedef struct formula_reader {
    formula_tree *tree;
    const lode_machine *machine;
    const char *source;
    size_t at, size; /* the current token; its size is 0 at the end */
    int depth;
} formula_reader;

/* ---- Tokens ---- */

static bool is_formula_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Bytes past ASCII count, as they do in LuaJIT, so that a name in any script is one word. */
static bool is_formula_letter(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
           (unsigned char)byte >= 0x80;
}

static bool starts_formula_numeral(const char *at)
{
    return is_formula_digit(at[at[0] == '.']);
}

/* As in Lua, every letter, digit or dot that touches a numeral is part of the token. */
static size_t formula_numeral_size(const char *at)
{
    const char *exponents = at[0] == '0' && (at[1] == 'x' || at[1] == 'X') ? "pP" : "eE";
    size_t size = 1;
    while (is_formula_digit(at[size]) || is_formula_letter(at[size]) || at[size] == '.' ||
           ((at[size] == '+' || at[size] == '-') && strchr(exponents, at[size - 1])))
        size++;
    return size;
}

static bool is_formula_quote(char byte)
{
    return byte == '\'' || byte == '"';
}

/* With both quotes, or up to the end of the line if the second is missing. */
static size_t formula_string_size(const char *at)
{
    size_t size = 1 + strcspn(at + 1, *at == '"' ? "\"\r\n" : "'\r\n");
    return size + (at[size] == *at);
}

static size_t formula_token_size(const char *at)
{
    size_t size = 0;
    if (starts_formula_numeral(at))
        return formula_numeral_size(at);
    if (is_formula_quote(*at))
        return formula_string_size(at);
    while (is_formula_letter(at[size]) || is_formula_digit(at[size]))
        size++;
    if (size > 0 || !*at)
        return size;
    bool is_pair = (strchr("=~<>!", *at) && at[1] == '=') || (strchr("&|/", *at) && at[1] == *at);
    return is_pair ? 2 : 1;
}

static void formula_advance(formula_reader *reader)
{
    const char *at = reader->source + reader->at + reader->size;
    at += strspn(at, " \t\n\r\f\v");
    while (at[0] == '-' && at[1] == '-') {
        at += strcspn(at, "\r\n");
        at += strspn(at, " \t\n\r\f\v");
    }
    reader->at = (size_t)(at - reader->source);
    reader->size = formula_token_size(at);
}

static bool formula_sees(const formula_reader *reader, const char *token)
{
    return reader->size == strlen(token) &&
           memcmp(reader->source + reader->at, token, reader->size) == 0;
}

static bool formula_takes(formula_reader *reader, const char *token)
{
    if (!formula_sees(reader, token))
        return false;
    formula_advance(reader);
    return true;
}

/* ---- Mistakes ---- */

static bool formula_fails(formula_reader *reader, const char *mistake, size_t offset, size_t size)
{
    reader->tree->mistake = mistake;
    reader->tree->mistake_offset = offset;
    reader->tree->mistake_size = size;
    return false;
}

/* The current token is not what the grammar needs. Habits from other languages get a hint. */
static bool refuse_formula_token(formula_reader *reader, const char *at_the_end)
{
    static const char *const hints[][2] = {{"!=", "write \"~=\" instead of"},
                                           {"&&", "write \"and\" instead of"},
                                           {"||", "write \"or\" instead of"},
                                           {"!", "write \"not\" instead of"},
                                           {"=", "write \"==\" instead of"}};
    const char *mistake = "unexpected";
    if (reader->size == 0)
        mistake = at_the_end;
    else if (strchr("%^", reader->source[reader->at]) || formula_sees(reader, "//"))
        mistake = "the only arithmetic is + - * /: unexpected";
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (formula_sees(reader, hints[i][0]))
            mistake = hints[i][1];
    return formula_fails(reader, mistake, reader->at, reader->size);
}

/* ---- The tree. Each function that reads a part leaves it as the last node. ---- */

static size_t formula_last(const formula_reader *reader)
{
    return reader->tree->nodes.count - 1;
}

static formula formula_make(formula_kind kind, size_t offset)
{
    formula node = ZEROED;
    node.kind = kind;
    node.is_boolean = true;
    node.param = LODE_NONE;
    node.offset = offset;
    return node;
}

static bool formula_add(formula_reader *reader, formula node)
{
    formula_tree *tree = reader->tree;
    bool has_operands = node.kind == FORMULA_ARITHMETIC ||
                        (node.kind >= FORMULA_NOT && node.kind <= FORMULA_COMPARE);
    node.first = has_operands ? tree->nodes.items[node.left].first : tree->nodes.count;
    tree->is_extended |= node.kind >= FORMULA_HAS;
    tree->out_of_memory = !ARRAY_PUSH(&reader->machine->storage.allocator, tree->nodes, node);
    return !tree->out_of_memory;
}

static bool formula_join(formula_reader *reader, formula_kind kind, size_t left, uint32_t accepts)
{
    formula node = formula_make(kind, reader->tree->nodes.items[left].offset);
    node.left = left;
    node.right = formula_last(reader);
    node.accepts = accepts;
    return formula_add(reader, node);
}

/* In Lua every number is true, which is never what the writer of `ammo and ready` means. */
static bool formula_is_test(formula_reader *reader, size_t index)
{
    const formula *node = &reader->tree->nodes.items[index];
    return node->is_boolean ||
           formula_fails(reader, "a number is not true or false: compare", node->offset,
                         formula_token_size(reader->source + node->offset));
}

/* The token after the current one. */
static const char *formula_next_token(formula_reader reader)
{
    formula_advance(&reader);
    return reader.source + reader.at;
}

/* A minus before a numeral is part of the constant, so that `x > -1` stays a plain comparison. */
static bool formula_sees_number(const formula_reader *reader)
{
    return starts_formula_numeral(formula_sees(reader, "-") ? formula_next_token(*reader)
                                                            : reader->source + reader->at);
}

static bool read_formula_number(formula_reader *reader)
{
    formula node = formula_make(FORMULA_CONSTANT, reader->at);
    bool negative = formula_takes(reader, "-");
    if (!number_parse(reader->source + reader->at, reader->size, &node.value))
        return formula_fails(reader, "malformed number", reader->at, reader->size);
    node.is_boolean = false;
    node.value = negative ? -node.value : node.value;
    formula_advance(reader);
    return formula_add(reader, node);
}

static bool read_formula_param(formula_reader *reader)
{
    formula node = formula_make(FORMULA_PARAM, reader->at);
    char name[LODE_MAX_NAME + 1];
    if (reader->size <= LODE_MAX_NAME) {
        memcpy(name, reader->source + reader->at, reader->size);
        name[reader->size] = '\0';
        node.param = lode_machine_find(reader->machine, LODE_PARAMS, name);
    }
    if (node.param == LODE_NONE) {
        reader->tree->unknown_param = true;
        return formula_fails(reader, "unknown parameter", reader->at, reader->size);
    }
    node.is_boolean = reader->machine->param_is_boolean[node.param];
    formula_advance(reader);
    return formula_add(reader, node);
}

/* Without an argument, `has` and `is` are ordinary names that parameters may have. */
static bool formula_sees_question(const formula_reader *reader)
{
    if (!formula_sees(reader, "has") && !formula_sees(reader, "is"))
        return false;
    char next = *formula_next_token(*reader);
    return next == '(' || is_formula_quote(next);
}

/* As in Lua, the parentheses around a string are optional. */
static bool read_formula_question(formula_reader *reader)
{
    formula node = formula_make(formula_sees(reader, "has") ? FORMULA_HAS : FORMULA_IS, reader->at);
    formula_advance(reader);
    bool has_parentheses = formula_takes(reader, "(");
    const char *token = reader->source + reader->at;
    if (!is_formula_quote(*token))
        return formula_fails(reader, "has and is need a name in quotes", reader->at, 0);
    if (reader->size < 2 || token[reader->size - 1] != *token)
        return formula_fails(reader, "the closing quote is missing", reader->at, 0);
    if (memchr(token, '\\', reader->size))
        return formula_fails(reader, "a name in quotes cannot hold a backslash", reader->at, 0);
    if (reader->size - 2 > LODE_MAX_NAME)
        return formula_fails(reader, "the name in quotes is too long", reader->at, 0);
    node.name_offset = reader->at + 1;
    node.name_size = reader->size - 2;
    formula_advance(reader);
    if (has_parentheses && !formula_takes(reader, ")"))
        return refuse_formula_token(reader, "\")\" is missing");
    return formula_add(reader, node);
}

static bool formula_sees_call(const formula_reader *reader, const char *function)
{
    return formula_sees(reader, function) && *formula_next_token(*reader) == '(';
}

/* `fading()` or `progress()`. */
static bool read_formula_call(formula_reader *reader, formula_kind kind)
{
    formula node = formula_make(kind, reader->at);
    node.is_boolean = kind == FORMULA_FADING;
    node.step.kind = kind == FORMULA_FADING ? PUSH_FADING : PUSH_PROGRESS;
    if (kind == FORMULA_PROGRESS && !reader->tree->allows_progress)
        return formula_fails(reader, "only an offset can use progress() (a rule waits with at)",
                             reader->at, 0);
    formula_advance(reader);
    formula_advance(reader);
    return formula_takes(reader, ")") ? formula_add(reader, node)
                                      : refuse_formula_token(reader, "\")\" is missing");
}

static bool read_formula_value(formula_reader *reader)
{
    const char *token = reader->source + reader->at;
    formula truth = formula_make(FORMULA_CONSTANT, reader->at);
    truth.value = formula_sees(reader, "true");
    if (formula_takes(reader, "true") || formula_takes(reader, "false"))
        return formula_add(reader, truth);
    if (formula_sees_number(reader))
        return read_formula_number(reader);
    if (formula_sees_question(reader))
        return read_formula_question(reader);
    if (formula_sees_call(reader, "fading"))
        return read_formula_call(reader, FORMULA_FADING);
    if (formula_sees_call(reader, "progress"))
        return read_formula_call(reader, FORMULA_PROGRESS);
    if (is_formula_letter(*token) && !formula_sees(reader, "and") && !formula_sees(reader, "or"))
        return read_formula_param(reader);
    return refuse_formula_token(reader, "a value is missing");
}

static bool read_formula_chain(formula_reader *reader, formula_kind kind);

/* The right-hand operand is the last node. A negation has only that one, as `left` too. */
static bool add_formula_arithmetic(formula_reader *reader, operation_kind kind, size_t left,
                                   size_t sign)
{
    const formula *nodes = reader->tree->nodes.items;
    formula node = formula_make(FORMULA_ARITHMETIC, kind == NEGATE_TOP ? sign : nodes[left].offset);
    node.is_boolean = false;
    node.step.kind = kind;
    node.left = left;
    node.right = formula_last(reader);
    if (nodes[left].is_boolean || nodes[node.right].is_boolean)
        return formula_fails(reader, "a boolean is used as a number by", sign, 1);
    return formula_add(reader, node);
}

static bool add_formula_not(formula_reader *reader, size_t start)
{
    formula node = formula_make(FORMULA_NOT, start);
    node.left = formula_last(reader);
    if (!reader->tree->nodes.items[node.left].is_boolean)
        return formula_fails(reader, "\"not\" cannot take a number: put the comparison in ( )",
                             start, 0);
    return formula_add(reader, node);
}

static bool read_formula_operand(formula_reader *reader)
{
    size_t start = reader->at;
    bool nests = formula_takes(reader, "not") || formula_takes(reader, "(") ||
                 (!formula_sees_number(reader) && formula_takes(reader, "-"));
    if (!nests)
        return read_formula_value(reader);
    if (++reader->depth > LODE_MAX_NESTING) {
        reader->tree->over_limit = true;
        return formula_fails(reader, "over the limit of 64 levels of nesting", start, 0);
    }
    char opener = reader->source[start];
    if (!(opener == '(' ? read_formula_chain(reader, FORMULA_OR) : read_formula_operand(reader)))
        return false;
    reader->depth--;
    if (opener == '(')
        return formula_takes(reader, ")") || refuse_formula_token(reader, "\")\" is missing");
    if (opener == '-')
        return add_formula_arithmetic(reader, NEGATE_TOP, formula_last(reader), start);
    return add_formula_not(reader, start);
}

static bool read_formula_product(formula_reader *reader)
{
    if (!read_formula_operand(reader))
        return false;
    while (formula_sees(reader, "*") || formula_sees(reader, "/")) {
        operation_kind kind = formula_sees(reader, "*") ? MULTIPLY_TOP : DIVIDE_TOP;
        size_t left = formula_last(reader), sign = reader->at;
        formula_advance(reader);
        if (!read_formula_operand(reader) || !add_formula_arithmetic(reader, kind, left, sign))
            return false;
    }
    return true;
}

static bool read_formula_sum(formula_reader *reader)
{
    if (!read_formula_product(reader))
        return false;
    while (formula_sees(reader, "+") || formula_sees(reader, "-")) {
        operation_kind kind = formula_sees(reader, "+") ? ADD_TOP : SUBTRACT_TOP;
        size_t left = formula_last(reader), sign = reader->at;
        formula_advance(reader);
        if (!read_formula_product(reader) || !add_formula_arithmetic(reader, kind, left, sign))
            return false;
    }
    return true;
}

/* The relations that the current token accepts, or 0 if it compares nothing. */
static uint32_t formula_relation(const formula_reader *reader)
{
    static const char *const by_accepts[] = {"<", "==", "<=", ">", "~=", ">="};
    for (uint32_t i = 0; i < COUNT_OF(by_accepts); i++)
        if (formula_sees(reader, by_accepts[i]))
            return i + 1;
    return 0;
}

static bool read_formula_comparison(formula_reader *reader)
{
    if (!read_formula_sum(reader))
        return false;
    for (uint32_t accepts; (accepts = formula_relation(reader)) != 0;) {
        size_t left = formula_last(reader), at = reader->at, size = reader->size;
        formula_advance(reader);
        if (!read_formula_sum(reader))
            return false;
        const formula *nodes = reader->tree->nodes.items;
        if (nodes[left].is_boolean != nodes[formula_last(reader)].is_boolean)
            return formula_fails(reader, "a boolean is compared with a number by", at, size);
        if (nodes[left].is_boolean && accepts != IS_EQUAL && accepts != (IS_LESS | IS_GREATER))
            return formula_fails(reader, "booleans cannot be compared by", at, size);
        if (!formula_join(reader, FORMULA_COMPARE, left, accepts))
            return false;
    }
    return true;
}

static bool read_formula_link(formula_reader *reader, formula_kind kind)
{
    return kind == FORMULA_OR ? read_formula_chain(reader, FORMULA_AND)
                              : read_formula_comparison(reader);
}

/* Parts joined by `or`, or by `and`. */
static bool read_formula_chain(formula_reader *reader, formula_kind kind)
{
    if (!read_formula_link(reader, kind))
        return false;
    while (formula_takes(reader, kind == FORMULA_OR ? "or" : "and")) {
        size_t left = formula_last(reader);
        if (!formula_is_test(reader, left) || !read_formula_link(reader, kind))
            return false;
        /* In `a and b != 1` the mistake is the operator, not that b is a number. */
        bool ends = reader->size == 0 || formula_sees(reader, ")") || formula_sees(reader, "and") ||
                    formula_sees(reader, "or");
        if (!ends)
            return refuse_formula_token(reader, NULL);
        if (!formula_is_test(reader, formula_last(reader)) || !formula_join(reader, kind, left, 0))
            return false;
    }
    return true;
}

bool expression_parse(formula_tree *tree, const lode_machine *machine, const char *source)
{
    formula_reader reader = {tree, machine, source, 0, 0, 0};
    formula_advance(&reader);
    if (!read_formula_chain(&reader, FORMULA_OR))
        return false;
    if (reader.size > 0)
        return refuse_formula_token(&reader, NULL);
    if (!tree->wants_number)
        return formula_is_test(&reader, formula_last(&reader));
    const formula *root = &tree->nodes.items[formula_last(&reader)];
    return !root->is_boolean ||
           formula_fails(&reader, "a number is needed, but this is true or false", root->offset, 0);
}
