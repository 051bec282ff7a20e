/* Figures, beside those of the baselines, as text. */
#pragma once

#include "app/core/trading/baselines.h"
#include "app/formats/text/page.h"
#include "app/formats/text/table.h"
#include "data/base/text.h"
#include "data/periods.h"

ShortText format_figure(const Figures *figures, Figure figure);

/* A row for each period that exists, with buy-and-hold's return, Sharpe ratio and drawdown, and the other baselines'
 * Sharpe ratios. */
void page_periods(Page *page, const Summary summaries[PERIOD_COUNT]);

/* A row for each figure, and a column for the strategy, under `heading`, and for each baseline. */
void page_figures(Page *page, const char *heading, const Summary *summary);

/* A table with its heading, and a row of it. */
Table table_of_contributions(void);
void table_add_contribution(Table *table, const char *market, Contribution contribution);
