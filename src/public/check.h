/* ---- Checking a machine ---------------------------------------------------------------- */

/* Lists likely mistakes in the machine and its layers, with the warnings from building them.
 * Free the report with lode_free. */
LODE_API lode_status lode_machine_check(const lode_machine *machine, const lode_report **report);

/* As lode_machine_check, but the report also holds advice: the findings with `is_advice`. */
LODE_API lode_status lode_machine_advise(const lode_machine *machine, const lode_report **report);

/* The codes that warnings and advice can have, from index 0. NULL follows the last. */
LODE_API const char *lode_warning_code(size_t index);
