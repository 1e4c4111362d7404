/* A world for each test. Its allocator and keeper keep books, which must balance at the end. */
#ifndef RUNTIME_SUPPORT_H
#define RUNTIME_SUPPORT_H

#include "../builder/support.h"

/* Unlike ck_assert, it costs nothing while it holds. */
#define MUST(holds) ((holds) ? (void)0 : (void)ck_abort_msg("%s", #holds))
#define OK(call)                                                                                   \
    ((call) == LODE_OK ? (void)0 : (void)ck_abort_msg("%s: %s", #call, lode_world_error(world)))
#define REFUSED(call, status, words)                                                               \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ck_assert_str_eq(lode_world_error(world), words);                                          \
    } while (0)
/* What has been said since the last HEARD. */
#define HEARD(expected)                                                                            \
    do {                                                                                           \
        ck_assert_str_eq(said, expected);                                                          \
        said[0] = '\0';                                                                            \
    } while (0)
#define IS_IN(who, expected) ck_assert_str_eq(state_of(who), expected)
#define FN(function) ((lode_handler){function, NULL})
#define NOTED FN(note_call)

enum { MOST_DATA = 100 };

static lode_world *world;
static lode_agent hero;
static struct books {
    size_t bytes, allocations;
    size_t fail_from, fail_to; /* the allocations that fail, counted from 1 */
    int held[MOST_DATA];
    int machines, released_agents, released_layers;
} books;

/* Each block begins with its size, which the engine must give back. */
static inline void *resize_on_the_books(void *user, void *block, size_t old_size, size_t new_size)
{
    MUST(user == &books);
    size_t *head = block ? (size_t *)block - 2 : NULL;
    MUST(old_size == (head ? *head : 0));
    if (new_size == 0) {
        books.bytes -= old_size;
        free(head);
        return NULL;
    }
    books.allocations++;
    if (books.allocations >= books.fail_from && books.allocations <= books.fail_to)
        return NULL;
    head = realloc(head, new_size + 2 * sizeof *head);
    MUST(head);
    *head = new_size;
    books.bytes += new_size - old_size;
    return head + 2;
}

static inline void set_memory(bool is_there)
{
    books.fail_from = 0;
    books.fail_to = is_there ? 0 : SIZE_MAX;
}

static inline void hold_data(void *user, lode_data data)
{
    MUST(user == &books && data > 0 && data < MOST_DATA);
    books.held[data]++;
}

static inline void drop_data(void *user, lode_data data)
{
    MUST(user == &books && data < MOST_DATA && books.held[data] > 0);
    books.held[data]--;
}

static inline void drop_agent(void *user, uint32_t slot, void *owner)
{
    (void)slot, (void)owner;
    ((struct books *)user)->released_agents++;
}

static inline void drop_layer(void *user, uint32_t slot)
{
    (void)slot;
    ((struct books *)user)->released_layers++;
}

static inline void hear_error(void *user, lode_agent who, const char *message, void *context)
{
    (void)user, (void)context;
    say("error in #%d: %s ", (int)lode_agent_number(who), message);
}

static inline void hold_machine(void *user, const lode_machine *held)
{
    MUST(held);
    ((struct books *)user)->machines++;
}

static inline void drop_machine(void *user, const lode_machine *held)
{
    MUST(held && books.machines > 0);
    ((struct books *)user)->machines--;
}

static inline lode_world *world_on_the_books(void)
{
    return lode_world_create(&(lode_world_def){
        {resize_on_the_books, &books},
        {hold_data, drop_data, drop_agent, hold_machine, drop_machine, &books, drop_layer},
        {hear_error}});
}

static inline void open_world(void)
{
    memset(&books, 0, sizeof books);
    said[0] = '\0';
    open_builder();
    DEFINE(machine, .name = "npc");
    world = world_on_the_books();
}

static inline void close_world(void)
{
    OK(lode_world_check(world));
    MUST(lode_world_destroy(world) == LODE_OK);
    world = NULL;
    MUST(books.bytes == 0 && books.machines == 0);
    for (int data = 0; data < MOST_DATA; data++)
        MUST(books.held[data] == 0);
}

static inline TCase *world_case(void)
{
    TCase *tests = builder_case();
    tcase_add_checked_fixture(tests, open_world, close_world);
    return tests;
}

/* ---- By name ---- */

static inline lode_id id_in(lode_agent who, lode_space space, const char *name)
{
    lode_id id = lode_machine_find(lode_agent_machine(who), space, name);
    MUST(id != LODE_NONE);
    return id;
}

static inline const char *name_in(lode_agent who, lode_space space, lode_id id)
{
    return id == LODE_NONE ? "-" : lode_machine_name(lode_agent_machine(who), space, id);
}

static inline const char *state_of(lode_agent who)
{
    return name_in(who, LODE_STATES, lode_agent_state(who));
}

static inline lode_id message_id(const char *name)
{
    lode_id id;
    OK(lode_world_message(world, name, &id));
    return id;
}

static inline lode_agent spawn_from(lode_spawn_def def)
{
    lode_agent spawned;
    if (!machine) {
        build();
        said[0] = '\0';
    }
    def.machine = def.machine ? def.machine : machine;
    OK(lode_world_spawn(world, &def, &spawned, NULL));
    return spawned;
}

#define SPAWN(...) spawn_from((lode_spawn_def){__VA_ARGS__})

static inline void spawn_hero(void)
{
    hero = SPAWN(0);
}

static inline void tick(double dt)
{
    OK(lode_world_tick(world, dt, NULL));
    if (lode_world_agents(world, NULL, 0) < 10 && books.bytes < 1 << 20)
        OK(lode_world_check(world));
}

static inline void ask_with(const char *request, lode_data data, int32_t priority)
{
    OK(lode_agent_request(hero, id_in(hero, LODE_REQUESTS, request), data, priority, NULL));
}

static inline void ask(const char *request)
{
    ask_with(request, 0, LODE_DECLARED);
}

static inline void cancel(const char *request)
{
    OK(lode_agent_cancel(hero, id_in(hero, LODE_REQUESTS, request), NULL));
}

static inline void change(const char *state, lode_data data, int32_t priority)
{
    OK(lode_agent_change(hero, id_in(hero, LODE_STATES, state), data, priority));
}

static inline void post(const char *message, lode_data data, double delay)
{
    OK(lode_agent_send(hero, message_id(message), data, delay));
}

static inline void set_number(const char *param, double value)
{
    OK(lode_agent_set_number(hero, id_in(hero, LODE_PARAMS, param), value));
}

static inline void set_subset(const char *subset)
{
    OK(lode_agent_set_subset(hero, id_in(hero, LODE_SUBSETS, subset)));
}

/* ---- Handlers ---- */

static const char *const ending_names[] = {"done", "expired", "overridden", "cancelled"};

/* Says "hook:subject(data) ". */
static inline lode_answer note_call(const lode_call *call)
{
    static const char *const hooks[] = {"enter", "update", "exit",  "run", "when",  "on",
                                        "call",  "moved",  "ended", "cue", "guard", "action"};
    lode_agent who = call->agent;
    if (call->hook == LODE_ENDED)
        say("%s:%s", ending_names[call->ending], name_in(who, LODE_REQUESTS, call->name));
    else if (call->hook == LODE_MOVED)
        say("moved:%s>%s", name_in(who, LODE_STATES, call->from),
            name_in(who, LODE_STATES, call->to));
    else if (call->hook == LODE_ON || call->hook == LODE_CALL)
        say("%s:%s", hooks[call->hook], lode_world_message_name(world, call->name));
    else
        say("%s:%s", hooks[call->hook], name_in(who, LODE_STATES, call->state));
    bool has_data = call->hook != LODE_UPDATE && call->hook != LODE_EXIT && call->data;
    say(has_data ? "(%d) " : " ", (int)call->data);
    MUST(!has_data || call->hook == LODE_CALL || books.held[call->data] > 0);
    return LODE_NO;
}

static inline lode_answer answer_yes(const lode_call *call)
{
    (void)call;
    return LODE_YES;
}

static inline lode_answer answer_error(const lode_call *call)
{
    (void)call;
    return LODE_ERROR;
}

static inline lode_answer remove_self(const lode_call *call)
{
    OK(lode_agent_remove(call->agent, true, NULL));
    return LODE_YES;
}

/* Good until the next call. */
static inline const char *why_text(lode_agent who)
{
    static char words[4096];
    const lode_why *why;
    OK(lode_agent_why(who, &why));
    (void)snprintf(words, sizeof words, "%s", why->text);
    lode_free(why);
    return words;
}

#define WHY_SAYS(part) ck_assert_msg(strstr(why_text(hero), part), "%s", why_text(hero))

/* "a b c ", or the obstacle. Good until the next call. */
static inline const char *route_text(const char *request)
{
    static char words[1024];
    const lode_route *route;
    OK(lode_agent_route(hero, id_in(hero, LODE_REQUESTS, request), &route, NULL));
    MUST(route->exists == !route->obstacle);
    int used = snprintf(words, sizeof words, "%s", route->exists ? "" : route->obstacle);
    for (size_t i = 0; route->exists && i < route->count; i++)
        used += snprintf(words + used, sizeof words - (size_t)used, "%s ",
                         name_in(hero, LODE_STATES, route->states[i]));
    lode_free(route);
    return words;
}

#define ROUTE_IS(request, expected) ck_assert_str_eq(route_text(request), expected)

#endif
