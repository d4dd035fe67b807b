/* event_row.h - reading an event from a row. Private to store/. */
#pragma once

#include "store/events.h"
#include "store/query.h"

/* The id is in the column "event". Columns that the row lacks are left empty. */
struct stored_event row_event(struct row row);
