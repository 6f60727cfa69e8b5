// How many bytes a call moves. MPI ignores some arguments on some ranks, and those must not be touched.
#include "recorder.h"

uint64_t buffer_bytes(const struct call *c, bool receiving, int peer) {
	const char *letters = receiving && (has(c, 'm') || has(c, 'M')) ? "mMuU" : "nNtT";
	bool large = c->function->large;
	int64_t count, size = 0;
	if (has(c, letters[1])) count = large ? ((int64_t *)arg(c, letters[1]))[peer] : ((int *)arg(c, letters[1]))[peer];
	else count = large ? (int64_t)arg(c, letters[0]) : (int)arg(c, letters[0]);
	if (count > 0) MPI(Type_size_x, has(c, letters[3]) ? handle_at(arg(c, letters[3]), peer) : arg(c, letters[2]), &size);
	return count * size;
}

static uint64_t for_all_peers(const struct call *c, bool receiving, int peers) {
	if (!has(c, receiving ? 'M' : 'N')) return peers * buffer_bytes(c, receiving, 0);
	uint64_t sum = 0;
	for (int peer = 0; peer < peers; peer++) sum += buffer_bytes(c, receiving, peer);
	return sum;
}

// Sets what this rank's send buffer gives and its receive buffer gets. MPI_IN_PLACE changes neither.
void size_collective(const struct call *c, struct op *op) {
	int own = op->comm->own_rank, peers = op->comm->peers;
	bool root = has(c, 'p') && (int)arg(c, 'p') == own, in_place = has(c, 'b') && arg(c, 'b') == abi.in_place;
	bool gets = root || !has(c, 'p');
	switch (op->comm->inter ? BARRIER : c->function->kind) {
	case BCAST:
		*(root ? &op->bytes : &op->received) = buffer_bytes(c, false, 0);
		break;
	case REDUCE:
		op->bytes = buffer_bytes(c, false, 0), op->received = gets ? op->bytes : 0;
		break;
	case GATHER:
		op->bytes = buffer_bytes(c, in_place, own), op->received = gets ? for_all_peers(c, true, peers) : 0;
		break;
	case SCATTER:
		op->bytes = root ? for_all_peers(c, false, peers) : 0, op->received = buffer_bytes(c, !in_place, own);
		break;
	case ALLTOALL:
		op->bytes = for_all_peers(c, in_place, peers), op->received = for_all_peers(c, true, peers);
		break;
	case REDUCE_SCATTER:
		op->bytes = for_all_peers(c, false, peers), op->received = buffer_bytes(c, false, own);
		break;
	default:
		break;
	}
}
