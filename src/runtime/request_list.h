/* An agent's list of requests. A very long list gets an index, so that no call walks it. */
#ifndef LODE_RUNTIME_REQUEST_LIST_H
#define LODE_RUNTIME_REQUEST_LIST_H

#include "world.h"

enum { LONG_REQUEST_LIST = 32 };

/* Without memory the agent goes on with no index. */
INTERNAL void index_requests(lode_world *world, agent *a);
/* Call it before you change the list in any way other than with the functions here. */
INTERNAL void drop_request_index(lode_world *world, agent *a);
INTERNAL pending_request *find_indexed_request(const struct request_index *index, lode_id id);
/* The pointer in the list that leads to the request. */
INTERNAL pending_request **link_to_request(agent *a, const pending_request *r);
INTERNAL void insert_request(agent *a, pending_request *r);
INTERNAL void unlink_request(agent *a, pending_request **link);
/* Puts a list that has no index in rank order. */
INTERNAL void sort_requests(agent *a);

static inline struct request_index *request_index_of(const agent *a)
{
    return UNLIKELY(a->flags & HAS_DETAILS) ? a->details->request_index : NULL;
}

static inline bool ranks_before(const pending_request *one, const pending_request *other)
{
    return one->priority != other->priority ? one->priority > other->priority
                                            : one->arrival < other->arrival;
}

static inline pending_request *find_request(const agent *a, lode_id id)
{
    if (request_index_of(a))
        return find_indexed_request(request_index_of(a), id);
    pending_request *r = a->requests;
    while (r && r->id != id)
        r = r->next;
    return r;
}

#endif
