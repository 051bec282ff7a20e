#include "app/core/committee/joining.h"

#include <math.h>

#include "app/core/committee/signals.h"
#include "data/base/memory.h"

uint32_t stretch_length(const TrainingPanel *training) {
    enum { FEWEST_STRETCHES = 8 };
    return (uint32_t)fmax(fmin(training->horizon / 4 + 0.5, (double)training->panel.block_count / FEWEST_STRETCHES), 1);
}

/* Returns sums[count], each of `term_count` terms. */
static float *add_up(DeviceWork *work, const float *terms, size_t count, size_t step, size_t term_count,
                     size_t term_step) {
    Adding adding = {terms, count, step, term_count, term_step, NULL};
    DEVICE_TAKE(work, adding.sums, count);
    device_run(work, ADD_UP, &adding, (count + SUMS_A_TASK - 1) / SUMS_A_TASK, 0);
    return adding.sums;
}

/* Gives a book of signals for each output. With no list of outputs, the plain members' is the first of two. */
static bool find_signals(const TrainingPanel *training, DeviceWork *work, uint32_t window, const Applicants *applicants,
                         Hedging *hedging, Error *error) {
    const Panel *panel = &training->panel;
    size_t count = applicants->count, floats = book_floats(panel, &training->trading);
    MemberProgram program;
    uint8_t *is_hedged;
    device_rewind(work);
    *hedging = (Hedging){*panel, training->trading, .count = applicants->count};
    DEVICE_TAKE(work, hedging->books, count * floats);
    TRY(members_compile(&program, work, applicants->members, applicants->candidate_of, applicants->member_count, window,
                        error) &&
        ALLOCATE(is_hedged, count, error));
    for (uint32_t i = 0; i < applicants->member_count; i++)
        is_hedged[applicants->candidate_of ? applicants->candidate_of[i] : applicants->members[i].hedged] =
            applicants->members[i].hedged;
    hedging->is_hedged = DEVICE_COPY(work, is_hedged, count);
    memory_free(is_hedged);
    DEVICE_TAKE(work, hedging->profits, count * panel->block_count * BLOCK_ROWS);
    PanelSignals signals = {*panel, program.signalling, training->block_of_quad, applicants->count,
                            floats, hedging->books};
    device_run(work, SIGNAL_PANEL, &signals, (size_t)panel->quad_count * QUAD_SLOTS, program.scratch_bytes);
    return true;
}

/* From signals to positions. */
static void hedge_books(DeviceWork *work, const Hedging *hedging) {
    device_run(work, HEDGE_SIGNALS, hedging, (size_t)hedging->count * hedging->panel.block_count, 0);
}

/* Returns products[product_count(count + 1)], of the aim and the books. */
static const float *multiply_books(const TrainingPanel *training, DeviceWork *work, const float *books,
                                   uint32_t count) {
    Multiplying step = {training->panel, training->trading, count + 1, books, NULL};
    size_t each = product_count(step.count), chunks = training->panel.chunk_count,
           tile = work->device.is_gpu ? GPU_TILE : CPU_TILE;
    DEVICE_TAKE(work, step.products, chunks * each * BLOCK_ROWS);
    device_run(work, MULTIPLY_MEMBERS, &step, chunks * PRODUCT_KINDS * pair_count((step.count + tile - 1) / tile), 0);
    const float *of_chunks = add_up(work, step.products, chunks * each, BLOCK_ROWS, BLOCK_ROWS, 1);
    return add_up(work, of_chunks, each, 1, chunks, each);
}

static Candidate judge_candidate(const TrainingPanel *training, const float *spans, const uint8_t *seen_blocks) {
    size_t count = (size_t)training->panel.block_count * BLOCK_SPANS, together = stretch_length(training);
    double seen = 0, sum = 0, squares = 0, part = 0, slots = 0;
    for (size_t span = 0; span < count; span++) {
        const PanelBlock *block = &training->blocks[span / BLOCK_SPANS];
        bool was_seen = seen_blocks && seen_blocks[span / BLOCK_SPANS];
        *(was_seen ? &seen : &part) += spans[span];
        slots += was_seen ? 0 : block[1].first_slot - block->first_slot;
        if ((span + 1) % together && span + 1 < count) continue;
        sum += part;
        squares += part * part;
        part = 0;
    }
    double sign = seen < 0 ? -1 : 1;
    return (Candidate){slots > 0 ? sum * training->panel.slot_count * BLOCK_SPANS / slots : 0,
                       squares > 0 ? sign * sum / sqrt(squares) : 0, .sign = sign};
}

bool weigh_applicants(const TrainingPanel *training, DeviceWork *work, uint32_t window, const Applicants *applicants,
                      double *gain, Error *error) {
    size_t count = applicants->count, blocks = training->panel.block_count, spans = blocks * BLOCK_SPANS;
    float *profits = NULL, *products = NULL;
    Candidate *candidates = NULL;
    Hedging hedging;
    bool ok = ALLOCATE(profits, count * spans, error) && ALLOCATE(products, product_count(count + 1), error) &&
              ALLOCATE(candidates, count, error) && find_signals(training, work, window, applicants, &hedging, error);
    if (ok) {
        hedge_books(work, &hedging);
        device_read(work, profits, add_up(work, hedging.profits, count * spans, SPAN_ROWS, SPAN_ROWS, 1),
                    count * spans * sizeof *profits);
        const float *sums = multiply_books(training, work, hedging.books, applicants->count);
        for (size_t i = 0; i < count; i++) /* meanwhile a GPU is at work */
            candidates[i] = judge_candidate(training, profits + i * spans,
                                            applicants->seen_blocks ? applicants->seen_blocks + i * blocks : NULL);
        device_read(work, products, sums, product_count(count + 1) * sizeof *products);
    }
    ok = ok && device_finish(work, error) &&
         weigh_candidates(candidates, applicants->count, products, 1e-9 * training->cells, applicants->trust, gain,
                          error);
    for (uint32_t i = 0; ok && i < applicants->member_count; i++) {
        const Candidate *own = &candidates[applicants->candidate_of[i]];
        applicants->members[i].weight *= own->weight;
        applicants->members[i].factor *= own->factor;
        applicants->members[i].held_out_score = own->score;
    }
    memory_free(profits);
    memory_free(products);
    memory_free(candidates);
    return ok;
}

/* Adds the two books to the aim, or to nothing. */
static void add_books(DeviceWork *work, const Hedging *hedging, const float *aim, float *sum) {
    Joining step = {book_floats(&hedging->panel, &hedging->trading), aim, hedging->books, sum};
    device_run(work, ADD_TO_AIM, &step, (step.floats + SUMS_A_TASK - 1) / SUMS_A_TASK, 0);
}

bool join_members(const TrainingPanel *training, DeviceWork *work, uint32_t window, const Member *members,
                  uint32_t count, Error *error) {
    Hedging hedging;
    if (count) {
        TRY(find_signals(training, work, window, &(Applicants){2, count, .members = (Member *)members}, &hedging,
                         error));
        hedge_books(work, &hedging);
        add_books(work, &hedging, training->trading.aim, training->trading.aim);
    }
    Rewarding step = {training->panel, training->trading, multiply_books(training, work, NULL, 0)};
    device_run(work, FIND_REWARDS, &step, training->panel.block_count, 0);
    return device_finish(work, error);
}

bool fetch_aim(const TrainingPanel *training, DeviceWork *work, uint32_t window, const Member *members, uint32_t count,
               float *plain, float *hedged, float *aim, Error *error) {
    size_t floats = book_floats(&training->panel, &training->trading),
           bytes = (size_t)training->panel.slot_count * BLOCK_ROWS * sizeof *aim;
    Hedging hedging;
    TRY(find_signals(training, work, window, &(Applicants){2, count, .members = (Member *)members}, &hedging, error));
    device_read(work, plain, hedging.books, bytes);
    device_read(work, hedged, hedging.books + floats, bytes);
    hedge_books(work, &hedging);
    add_books(work, &hedging, NULL, hedging.books);
    device_read(work, aim, hedging.books, bytes);
    return device_finish(work, error);
}
