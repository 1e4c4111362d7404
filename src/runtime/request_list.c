/* An agent's list of requests, and the index that a very long list gets. */
#include "request_list.h"

#include "records.h"

/* The index has a node for each request of the machine. Those that are active form a treap in rank
 * order, which finds a request's place in the list in logarithmic time. */
typedef struct index_node {
    pending_request *request; /* NULL if it is not active */
    struct index_node *child[2];
} index_node;

typedef struct request_index {
    index_node *root, *nodes;
    size_t count;
} request_index;

static size_t index_size(size_t count)
{
    return sizeof(request_index) + count * sizeof(index_node);
}

/* The treap's heap order. It only needs to look random. */
static uint32_t weight_of(const index_node *node)
{
    uint32_t mixed = (uint32_t)node->request->id * 0x9e3779b1U;
    mixed = (mixed ^ mixed >> 15) * 0x85ebca6bU;
    return mixed ^ mixed >> 13;
}

static void add_to_index(request_index *index, pending_request *r)
{
    index_node *added = &index->nodes[r->id];
    added->request = r;
    index_node **link = &index->root;
    while (*link && weight_of(*link) >= weight_of(added))
        link = &(*link)->child[ranks_before((*link)->request, r)];

    /* What hangs there is split into those before the new node and those after it. */
    index_node *rest = *link;
    index_node **ends[2] = {&added->child[0], &added->child[1]};
    *link = added;
    while (rest) {
        bool is_before = ranks_before(rest->request, r);
        *ends[!is_before] = rest;
        ends[!is_before] = &rest->child[is_before];
        rest = rest->child[is_before];
    }
    *ends[0] = *ends[1] = NULL;
}

static void remove_from_index(request_index *index, const pending_request *r)
{
    /* NOLINTNEXTLINE(*NullDereference): Callers pass a request from the list. */
    index_node *removed = &index->nodes[r->id];
    index_node **link = &index->root;
    while (*link != removed)
        /* NOLINTNEXTLINE(*NullDereference): The tree holds it, so the walk ends there. */
        link = &(*link)->child[ranks_before((*link)->request, r)];

    index_node *sides[2] = {removed->child[0], removed->child[1]};
    while (sides[0] && sides[1]) {
        bool takes_later = weight_of(sides[1]) > weight_of(sides[0]);
        *link = sides[takes_later];
        link = &sides[takes_later]->child[!takes_later];
        sides[takes_later] = *link;
    }
    *link = sides[0] ? sides[0] : sides[1];
    removed->request = NULL;
}

NEVER_INLINE void index_requests(lode_world *world, agent *a)
{
    size_t count = machine_of(a)->names[LODE_REQUESTS].names.count;
    agent_details *details = need_details(world, a);
    request_index *index =
        details ? (request_index *)allocate_zeroed(&world->allocator, index_size(count)) : NULL;
    if (!index)
        return;
    index->nodes = (index_node *)(void *)(index + 1);
    index->count = count;
    for (pending_request *r = a->requests; r; r = r->next)
        add_to_index(index, r);
    details->request_index = index;
}

void drop_request_index(lode_world *world, agent *a)
{
    request_index *index = request_index_of(a);
    if (!index)
        return;
    deallocate(&world->allocator, index, index_size(index->count));
    a->details->request_index = NULL;
}

NEVER_INLINE pending_request *find_indexed_request(const request_index *index, lode_id id)
{
    return id == LODE_NONE ? NULL : index->nodes[id].request;
}

/* It also gives the place of a request that is not in the list yet. */
pending_request **link_to_request(agent *a, const pending_request *r)
{
    pending_request **link = &a->requests;
    const request_index *index = request_index_of(a);
    for (const index_node *node = index ? index->root : NULL; node;) {
        bool is_before = ranks_before(node->request, r);
        link = is_before ? &node->request->next : link;
        node = node->child[is_before];
    }
    while (*link && ranks_before(*link, r))
        link = &(*link)->next;
    return link;
}

void insert_request(agent *a, pending_request *r)
{
    pending_request **link = link_to_request(a, r);
    r->next = *link;
    *link = r;
    if (request_index_of(a))
        add_to_index(request_index_of(a), r);
}

void unlink_request(agent *a, pending_request **link)
{
    if (request_index_of(a))
        remove_from_index(request_index_of(a), *link);
    *link = (*link)->next;
}

static pending_request *merge_requests(pending_request *one, pending_request *other)
{
    pending_request *first = NULL;
    pending_request **link = &first;
    for (; one && other; link = &(*link)->next) {
        pending_request **next = ranks_before(other, one) ? &other : &one;
        *link = *next;
        *next = (*next)->next;
    }
    *link = one ? one : other;
    return first;
}

/* A merge sort, in which run i is empty or has 2^i requests. */
void sort_requests(agent *a)
{
    ASSERT(!request_index_of(a));
    pending_request *runs[32] = ZEROED;
    while (a->requests) {
        pending_request *run = a->requests;
        a->requests = run->next;
        run->next = NULL;
        size_t i = 0;
        for (; runs[i]; runs[i++] = NULL)
            run = merge_requests(runs[i], run);
        runs[i] = run;
    }
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        a->requests = merge_requests(runs[i], a->requests);
}
