#pragma once

// From here on, SIGINT and SIGTERM are only noted, and end the program if it still runs `grace_ms` later.
// A file size limit is a failed write.
void signals_install(long grace_ms);
int signals_caught(void); // the signal, or 0
// Ends the program by the signal that was caught, if any.
void signals_obey(void);
