/* A genome as JSON, with its inputs named by feature and lag. Every float32 reads back exactly. */
#pragma once

#include "app/cli/output/json.h"
#include "app/core/evolution/genome.h"
#include "app/workflow/settings/json_reader.h"
#include "data/features/features.h"

void genome_put_json(Json *json, const char *key, const Genome *genome, const FeatureSet *features);

/* Validates the genome. The caller destroys it, after a failure too. */
MUST_CHECK bool genome_read_json(json_t *object, const FeatureSet *features, Shape shape, Genome *genome, Error *error);
