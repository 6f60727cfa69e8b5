/* liboriel as an implementation of Catalyst 2. docs/insitu.md lists the parts of the nodes that it reads. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "blueprint.h"
#include "properties.h"
#include "ranks.h"
#include "steering.h"

/* Catalyst's own statuses are small numbers, and an implementation may add others. */
enum status { OK = 0, INCOMPLETE = 5, REFUSED = 100 };

static struct {
	oriel *o;
	int64_t executed;
} coupling;

static enum conduit_source conduit_source;

static void declare_last_step(const node *catalyst) {
	double step = number_at(catalyst, "oriel/last_step", NAN);
	if (fabs(step) < 0x1p63) oriel_declare_last_step(coupling.o, (int64_t)step);
}

static enum status finalize(const node *ignored) {
	(void)ignored;
	stop_ranks(coupling.o);
	stop_steering();
	memset(&coupling, 0, sizeof coupling);
	return OK;
}

static enum status initialize(const node *arguments) {
	if (conduit_source == CONDUIT_ABSENT) {
		fprintf(stderr, "liboriel: the program does not export Conduit's C functions; link libcatalyst as a shared library\n");
		return INCOMPLETE;
	}
	finalize(NULL);
	const node *catalyst = child_at(arguments, "catalyst");
	const char *name = text_at(catalyst, "oriel/name");
	coupling.o = start_ranks(*name ? name : "catalyst", child_at(catalyst, "mpi_comm"));
	if (!coupling.o) return REFUSED;
	declare_last_step(catalyst);
	return start_steering(coupling.o, catalyst) ? REFUSED : OK;
}

/* In ParaView's convention, the channel named steerable holds parameters and no data. */
static int publish_channel(const node *channel) {
	struct name name = name_of(channel);
	const char *type = text_at(channel, "type");
	if (strcmp(name.text, STEERABLE) == 0) return 0;
	bool adaptive = strcmp(type, "amrmesh") == 0;
	if (adaptive || strcmp(type, "mesh") == 0 || strcmp(type, "multimesh") == 0)
		return publish_blueprint(coupling.o, name.text, child_at(channel, "data"), adaptive);
	return refuse(&(struct topology){.o = coupling.o, .set = name.text}, "its type", "is not mesh, multimesh or amrmesh");
}

static enum status execute(const node *arguments) {
	if (!coupling.o) return REFUSED;
	const node *catalyst = child_at(arguments, "catalyst");
	const node *channels = child_at(catalyst, "channels"), *scalars = child_at(catalyst, "oriel/scalars");
	double step = number_at(catalyst, "state/timestep", number_at(catalyst, "state/cycle", (double)coupling.executed++));
	declare_last_step(catalyst);
	int status = follow_simulation(coupling.o, channels);
	bool wanted = oriel_begin_step(coupling.o, (int64_t)step, number_at(catalyst, "state/time", step));
	for (int64_t i = 0; wanted && i < children(channels); i++) status |= publish_channel(child(channels, i));
	for (int64_t i = 0; i < children(scalars); i++) {
		struct numbers value = numbers_of(child(scalars, i));
		status |= oriel_publish_scalar(coupling.o, name_of(child(scalars, i)).text, value.count ? number(&value, 0) : NAN);
	}
	forget_copies();
	oriel_end_step(coupling.o);
	return status ? REFUSED : OK;
}

static enum status about(node *answer) {
	if (conduit_source == CONDUIT_ABSENT) return INCOMPLETE;
	put_text(answer, "catalyst/implementation", "oriel");
	return OK;
}

static enum status results(node *answer) {
	put_steering(coupling.o, answer);
	return OK;
}

/* Laid out as catalyst_impl.h has it. Version 1, which every libcatalyst takes, ends before the last member. */
ORIEL_API struct catalyst_impl {
	int version;
	enum status (*initialize)(const node *), (*execute)(const node *), (*finalize)(const node *);
	enum status (*about)(node *), (*results)(node *);
	uint64_t conduit_is_external;
} catalyst_api_impl = {1, initialize, execute, finalize, about, results, 0};

/* libcatalyst reads the table as soon as it has loaded this library, and insists on its own kind of Conduit. */
__attribute__((constructor)) static void match_host(void) {
	conduit_source = conduit_find();
	if (conduit_source != CONDUIT_EXTERNAL) return;
	catalyst_api_impl.version = 2;
	catalyst_api_impl.conduit_is_external = 1;
}
