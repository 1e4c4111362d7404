/* ---- Traces ---------------------------------------------------------------------------- */

/* Writes an error of the host's into every trace that is being recorded. `agent` may be zeroed.
 * It calls nothing back, and does nothing if the world has no recorder. */
LODE_API void lode_world_note_error(lode_world *world, lode_agent agent, const char *message);
