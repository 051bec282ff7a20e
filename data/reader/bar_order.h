/* Which of four columns behave like the open, high, low and close, at the head of a file. */
#pragma once

#include "data/reader/layout.h"

/* Looks for four neighbouring columns of numbers that do, and gives them in that order. */
bool find_bar_order(const Detected *detected, uint32_t date, uint32_t columns[4]);

/* Names all the columns as `columns` takes them, with the prices in that order. Writes nothing if there is none. */
void describe_fitting_order(const Layout *layout, Buffer *text);
