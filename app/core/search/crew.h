/* A crew is some islands that breed, and are scored, together. It needs nothing from another until a round ends. */
#pragma once

#include "app/core/search/score_cache.h"

typedef struct {
    float fitness; /* NaN where there is none */
    uint32_t trades;
    uint16_t nodes, connections; /* the hidden nodes and the connections that reach an output */
} MemberReport;

/* One generation of an island. Its pointers hold until the next step. */
typedef struct {
    uint32_t species;
    double mean_fitness; /* over the members that have one */
    Leader leader;
    double standing;             /* the leader's, in the contest for the best */
    const MemberReport *members; /* [population] */
    const Genome *genomes;       /* [population], with RECORD_ALL */
} IslandReport;

typedef struct {
    const ScorerSetup *setup;
    void *scorer;
    Range range; /* of the set-up's islands */
    uint32_t members;
    Islands *islands;
    IslandPlan *plans;     /* [islands] */
    Arrivals *arrivals;    /* [islands], owned: those of the next generation */
    IslandReport *reports; /* [generation of the step][islands]; each owns its leader's genome */
    SearchWork work;       /* of the step */

    Packer packer;
    ScoreCache cache;
    Outcome *outcomes;      /* [members] */
    float *ranks;           /* [members] */
    MemberReport *details;  /* [generation of the step][members] */
    uint32_t *leaders;      /* [islands], as members of all these islands */
    Fingerprint *validated; /* [islands]: the leaders that were last scored on the validation period */
    Outcome *validations;   /* [islands]: how they did; a rank of NaN is no validation */
} Crew;

/* The most generations in a step. */
uint32_t longest_step(const SearchSettings *settings);

/* The set-up and its scorer outlive the crew, which the caller destroys, after a failure too. */
MUST_CHECK bool crew_create(Crew *crew, const ScorerSetup *setup, void *scorer, Range range, Error *error);
void crew_destroy(Crew *crew);

/* Runs some generations of one round, and fills their reports. */
MUST_CHECK bool crew_step(Crew *crew, Range generations, Error *error);

/* After a step or a restore: an island's leader, without its fitness. The genome is the island's own. */
Leader crew_leader(const Crew *crew, uint32_t island, uint32_t generation);
