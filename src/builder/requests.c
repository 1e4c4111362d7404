/* The machine's requests, with their exits and twins. */
#include "assembly.h"

#include <stdlib.h>

static site request_site(const assembly *work, lode_id id, const lode_place *place,
                         const char *field)
{
    return site_of(place, "request", name_of(work->machine, LODE_REQUESTS, id), field);
}

static void fill_request(assembly *work, lode_id id)
{
    const draft_request *draft = &work->builder->requests.items[id];
    const lode_request_def *def = &draft->def;
    site at = request_site(work, id, draft->place, NULL);
    request *made = &work->requests[id];
    made->tag = assembly_fixed_tag(work, at, def->name);
    made->kind = def->kind;
    made->priority = def->priority;
    made->interrupt = def->interrupt;
    made->resume = def->kind == LODE_STATE && def->resume;
    made->duration = def->kind == LODE_JOB && def->duration > 0 ? def->duration : 1;
    made->exit = LODE_NONE;
    made->place = assembly_place(work, draft->place);
    if (def->kind == LODE_SWITCH)
        made->timeout = assembly_time(work, at, "timeout", def->timeout);
    work->machine->timed |= made->timeout > 0;

    if ((unsigned)def->kind > LODE_STATE)
        problem_invalid(work->builder, at, "there is no kind %d", (int)def->kind);
    if (def->priority == LODE_DECLARED)
        problem_invalid(work->builder, at, "the priority must be above %ld", (long)LODE_DECLARED);
    if (def->amends && lode_machine_find(work->machine, LODE_TAGS, def->name) == LODE_NONE)
        problem_unknown(work->builder, site_of(draft->place, NULL, NULL, "requests"),
                        WANTED_REQUEST, def->name);
}

/* The tag of that name; failing that, a hidden one for the state of that name. */
static lode_id tag_for_exit(assembly *work, site at, const char *name)
{
    lode_id tag = assembly_fixed_tag(work, at, name);
    lode_id target = lode_machine_find(work->machine, LODE_STATES, name);
    if (tag != LODE_NONE || target == LODE_NONE)
        return tag;
    return work->hidden_tags[target] = work->machine->tag_count + work->hidden_tag_count++;
}

static void resolve_exit(assembly *work, lode_id id)
{
    const draft_request *draft = &work->builder->requests.items[id];
    const char *name = draft->def.exit;
    request *job = &work->requests[id];
    if (job->kind != LODE_JOB || !name)
        return;
    site at = request_site(work, id, draft->exit_place, "exit");
    job->exit = lode_machine_find(work->machine, LODE_REQUESTS, name);
    if (job->exit != LODE_NONE)
        return;
    lode_id tag = tag_for_exit(work, at, name);
    if (tag == LODE_NONE) {
        if (lode_machine_find(work->machine, LODE_TAGS, name) == LODE_NONE)
            problem_unknown(work->builder, at, WANTED_EXIT, name);
        else
            problem_naming(work->builder, at, "no state has the tag ", name, "");
        return;
    }
    job->exit = names_intern(&work->machine->names[LODE_REQUESTS], work->storage, name);
    if (job->exit == LODE_NONE)
        return;
    request *made = &work->requests[job->exit];
    made->tag = tag;
    made->kind = LODE_SWITCH;
    made->priority = job->priority;
    made->interrupt = job->interrupt;
    made->duration = 1;
    made->exit = LODE_NONE;
    made->place = assembly_place(work, draft->exit_place);
}

/* ---- Twins ---- */

static lode_id resolve_twin(assembly *work, site at, const char *name)
{
    lode_id id = assembly_state(work, at, name);
    if (id == LODE_NONE || is_leaf(&work->states[id]))
        return id;
    problem_naming(work->builder, at, "", name, " holds states, so it cannot be a twin");
    return LODE_NONE;
}

static void add_twins(assembly *work, const listing *pairs, lode_id *twins)
{
    site at = request_site(work, pairs->owner, pairs->place, "twins");
    request *owner = &work->requests[pairs->owner];
    for (size_t i = 0; i + 1 < pairs->count; i += 2) {
        lode_id *pair = twins + (size_t)owner->twin_count * 2;
        pair[0] = resolve_twin(work, at, pairs->names[i]);
        pair[1] = resolve_twin(work, at, pairs->names[i + 1]);
        owner->twin_count += pair[0] != LODE_NONE && pair[1] != LODE_NONE;
    }
    if (pairs->count % 2 != 0)
        problem_naming(work->builder, at, "", pairs->names[pairs->count - 1], " has no twin");
}

/* Where a state is in several pairs, the first counts. */
static void settle_twins(assembly *work, request *owner, lode_id *twins)
{
    size_t kept = 0;
    work->mark++;
    for (size_t i = 0; i < owner->twin_count; i++) {
        if (work->marks[twins[i * 2]] == work->mark)
            continue;
        work->marks[twins[i * 2]] = work->mark;
        memmove(twins + kept++ * 2, twins + i * 2, 2 * sizeof *twins);
    }
    qsort(twins, kept, 2 * sizeof *twins, compare_lode_ids);
    owner->twins = twins;
    owner->twin_count = (uint32_t)kept;
}

static bool assemble_twins(assembly *work)
{
    size_t count = work->builder->requests.count;
    const listing *listings = work->builder->listings.items;
    size_t *sizes = ARENA_NEW(&work->scratch, size_t, count);
    lode_id **twins = ARENA_NEW(&work->scratch, lode_id *, count);
    if (!sizes || !twins)
        return false;
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (listings[i].role == LISTED_TWINS)
            sizes[listings[i].owner] += listings[i].count;
    for (size_t id = 0; id < count; id++) {
        twins[id] = ARENA_NEW(work->storage, lode_id, sizes[id]);
        if (!twins[id])
            return false;
    }
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (listings[i].role == LISTED_TWINS)
            add_twins(work, &listings[i], twins[listings[i].owner]);
    for (size_t id = 0; id < count; id++)
        settle_twins(work, &work->requests[id], twins[id]);
    return true;
}

bool assemble_requests(assembly *work)
{
    lode_machine *machine = work->machine;
    size_t room = (size_t)machine->request_count;
    for (lode_id id = 0; id < machine->request_count; id++)
        room += work->builder->requests.items[id].def.exit != NULL;
    machine->requests = work->requests = ARENA_NEW(work->storage, request, room);
    work->hidden_tags = ARENA_NEW(&work->scratch, lode_id, (size_t)machine->state_count);
    if (!work->requests || !work->hidden_tags)
        return false;
    for (lode_id id = 0; id < machine->state_count; id++)
        work->hidden_tags[id] = LODE_NONE;
    for (lode_id id = 0; id < machine->request_count; id++) {
        fill_request(work, id);
        resolve_exit(work, id);
    }
    return assemble_twins(work);
}
