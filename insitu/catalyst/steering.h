/* The parameters of a Catalyst simulation: those under catalyst/oriel/parameters, and the numbers in ParaView's properties. */
#ifndef ORIEL_STEERING_H
#define ORIEL_STEERING_H

#include "conduit.h"
#include "oriel.h"

/* Both are collective, and return 0, or -1 once they have said what is wrong. */
int start_steering(oriel *o, const node *catalyst);
/* Takes in the values that the simulation sends with a step. It comes before oriel_begin_step. */
int follow_simulation(oriel *o, const node *channels);

/* Writes the mesh of catalyst_results, if there is anything to steer. */
void put_steering(oriel *o, node *answer);
void stop_steering(void);

#endif
