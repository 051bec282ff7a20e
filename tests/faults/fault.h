/* A disk and a memory that fail on cue. Each write, sync or allocation is a chance to fail. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef enum {
    SITE_NONE,
    SITE_DISK,          /* a write, truncation, sync or deletion fails */
    SITE_POWER,         /* the process ends at one of those, and what was not synced is lost */
    SITE_MEMORY,        /* our allocations, on the first thread */
    SITE_WRITER_MEMORY, /* ours, on the others */
    SITE_SQLITE_MEMORY,
    SITE_JSON_MEMORY, /* Jansson's, outside its parser, for which evotrade checks the room beforehand */
} Site;

typedef struct {
    Site site;
    bool lasting; /* later chances fail too; of a power cut, that it loses all unsynced writes and not a random half */
    long turn;    /* the chance that fails, from 1 */
    atomic_long chances;
} Fault;

enum { EXIT_POWER_CUT = 99 };

/* From now on this process counts its chances in `fault`, which may be shared memory. */
void fault_arm(Fault *fault);
bool fault_strikes(Site site);
/* NULL unless one is armed at this site. */
const Fault *fault_at(Site site);

/* Both come before any other use of SQLite, the memory first. */
bool failing_memory_install(void);
bool failing_disk_install(void);
