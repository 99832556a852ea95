// The text of an expression, before muParser sees it: what that would misread, and what it spells otherwise.
#pragma once

#include <stdbool.h>

// Whether all of the text is one number, which needs no parser. It may be too large to be finite.
bool notation_is_number(const char *text, double *number);

// Whether a bracket is left open, or a ? lacks its colon.
bool notation_is_unfinished(const char *text);

// What is wrong, in words that follow the quoted text; NULL if nothing that is known here.
const char *notation_find_fault(const char *text);

// `respelt` has room for the text.
void notation_respell(const char *text, char *respelt);
