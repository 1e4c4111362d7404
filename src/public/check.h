/* Likely mistakes, with the warnings from building. Free the report with lode_free. */
LODE_API lode_status lode_machine_check(const lode_machine *machine, const lode_report **report);
