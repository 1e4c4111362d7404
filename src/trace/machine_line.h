/* A machine's graph, as a trace holds it. */
#ifndef LODE_TRACE_MACHINE_LINE_H
#define LODE_TRACE_MACHINE_LINE_H

#include "recorder.h"

/* The number of the record's machine, whose line is written at first use. It may call the host. */
INTERNAL uint64_t define_machine(recorder *rec, const agent *a);
/* A parameter's value, as a boolean if that is its type. */
INTERNAL void write_param_value(text *out, const lode_machine *machine, lode_id param,
                                double value);

static inline bool is_trigger_param(const lode_machine *machine, lode_id param)
{
    return machine->trigger_count > 0 && machine->trigger_slots[param] != LODE_NONE;
}

#endif
