/* ---- Traces ---------------------------------------------------------------------------- */

/* Where a trace goes. The functions may do what an observer may, and get the `context` of the call
 * that is running. One that answers LODE_ERROR fails as an observer does. */
typedef struct lode_record_def {
    /* Takes whole lines, after each tick and after each event between ticks. If it answers
     * LODE_ERROR, the recording ends. */
    lode_answer (*write)(void *user, const char *bytes, size_t size, void *context);
    /* Optional: asked once for each agent, which is recorded if it answers LODE_YES. */
    lode_answer (*follows)(void *user, lode_agent agent, void *context);
    /* Optional: sets `file` and `line` in a place that has a `key`. The file's name must last until
     * the next call. */
    lode_answer (*locate)(void *user, const lode_machine *machine, lode_place *place,
                          void *context);
    void *user; /* it also names the recording, so each recording of a world has its own */
} lode_record_def;

/* Starts a trace for `lodestate inspect`, with the agents that exist. docs/inspector.md has the
 * format. After any status but LODE_OK there is no recording. */
LODE_API lode_status lode_world_record(lode_world *world, const lode_record_def *def,
                                       void *context);
/* Writes the end of the trace that has this `user`, if there is one. Its functions are not called
 * again. Destroying the world stops its recordings too, but writes nothing more. */
LODE_API lode_status lode_world_stop_recording(lode_world *world, const void *user, void *context);
/* Writes an error of the host's into every trace that is being recorded. `agent` may be zeroed.
 * It calls nothing back, and does nothing if the world has no recorder. */
LODE_API void lode_world_note_error(lode_world *world, lode_agent agent, const char *message);
