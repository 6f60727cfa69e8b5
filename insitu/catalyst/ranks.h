/* Starts and stops the library on the simulation's ranks. Only this part depends on an MPI. */
#ifndef ORIEL_RANKS_H
#define ORIEL_RANKS_H

#include <stddef.h>

#include "conduit.h"
#include "oriel.h"

/* communicator, unless NULL, holds a Fortran handle. Returns NULL once it has said why it cannot start. */
oriel *start_ranks(const char *name, const node *communicator);
void stop_ranks(oriel *o);

bool is_first_rank(void);
/* Gives every rank the bytes of the first. Collective. */
void share_from_first(void *bytes, size_t count);

#endif
