{state "open"}
