// Writes, with the OTF2 library's own headers, the records that other tools use and oriel's exports do not.
// World ranks 0, 1 and 2 are the locations 30, 20 and 10.
#include <otf2/otf2.h>

enum { WORLD, SELF, INTER, CUDA };                   // communicators, and the windows on them
enum { MPI_CALL, BARRIER, POSIX_WRITE, CUDA_COPY, SOLVE }; // regions

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller, bool last) { return OTF2_FLUSH; }

#define EVENT(name, ...) OTF2_EvtWriter_##name(events, NULL, time++, __VA_ARGS__)
#define DEFINE(name, ...) OTF2_GlobalDefWriter_Write##name(definitions, __VA_ARGS__)
#define GROUP(id, type, paradigm, count, ...) DEFINE(Group, id, 4, OTF2_GROUP_TYPE_COMM_##type, OTF2_PARADIGM_##paradigm, 0, count, (uint64_t[]){__VA_ARGS__})

static void write_rank(OTF2_EvtWriter *events, int rank) {
	OTF2_TimeStamp time = 0;
	// Each rank tells the call site in another way: by an instrumented function, by that and a line, or by unwinding.
	OTF2_AttributeList *line = OTF2_AttributeList_New();
	if (rank == 1) OTF2_AttributeList_AddSourceCodeLocationRef(line, 0, 0);
	if (rank < 2) EVENT(Enter, SOLVE), OTF2_EvtWriter_Enter(events, line, time++, MPI_CALL);
	else EVENT(CallingContextEnter, 1, 2);
	EVENT(MpiCollectiveEnd, OTF2_COLLECTIVE_OP_BCAST, INTER, (uint32_t[]){OTF2_COLLECTIVE_ROOT_THIS_GROUP, OTF2_COLLECTIVE_ROOT_SELF, 1}[rank], 8 * (rank == 1), 8 * (rank == 2));
	if (rank == 0) {
		EVENT(MpiSend, 0, INTER, 0, 5);
		EVENT(RmaAtomic, WORLD, 2, OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP, 16, 8, 0);
		EVENT(IoOperationBegin, 0, OTF2_IO_OPERATION_MODE_WRITE, 0, 100, 1);
		EVENT(Enter, POSIX_WRITE);
		EVENT(IoOperationBegin, 1, OTF2_IO_OPERATION_MODE_WRITE, 0, 100, 1);
		EVENT(IoOperationComplete, 1, 90, 1);
		EVENT(Leave, POSIX_WRITE);
		EVENT(IoOperationComplete, 0, 90, 1);
	}
	if (rank < 2) EVENT(Leave, MPI_CALL), EVENT(Leave, SOLVE);
	else EVENT(CallingContextLeave, 1);
	EVENT(Enter, CUDA_COPY);
	EVENT(RmaPut, CUDA, 1, 4096, 0);
	EVENT(Leave, CUDA_COPY);
	time += 1000 * rank; // barriers of MPI_COMM_SELF say nothing about the clocks
	EVENT(Enter, BARRIER);
	EVENT(MpiCollectiveEnd, OTF2_COLLECTIVE_OP_BARRIER, SELF, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
	EVENT(Leave, BARRIER);
}

static void write_definitions(OTF2_GlobalDefWriter *definitions) {
	const char *names[] = {"MPI_Call", "MPI_Barrier", "write", "cudaMemcpy", "", "void solve(int)", "/src/solve.c"};
	DEFINE(ClockProperties, 1000000000, 0, 3000, OTF2_UNDEFINED_TIMESTAMP);
	for (int i = 0; i < 7; i++) DEFINE(String, i, names[i]);
	for (int i = 0; i < 4; i++) DEFINE(Region, i, i, i, 4, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_UNKNOWN, 0, 4, 0, 0);
	DEFINE(Region, SOLVE, 5, 5, 4, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER, 0, 6, 10, 50);
	DEFINE(Attribute, 0, 4, 4, OTF2_TYPE_SOURCE_CODE_LOCATION);
	DEFINE(SourceCodeLocation, 0, 6, 21);
	DEFINE(SourceCodeLocation, 1, 6, 42);
	DEFINE(CallingContext, 0, SOLVE, 1, OTF2_UNDEFINED_CALLING_CONTEXT);
	DEFINE(CallingContext, 1, MPI_CALL, OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 0);
	DEFINE(SystemTreeNode, 0, 4, 4, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
	for (int rank = 0; rank < 3; rank++) {
		DEFINE(LocationGroup, rank, 4, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP);
		DEFINE(Location, 30 - 10 * rank, 4, OTF2_LOCATION_TYPE_CPU_THREAD, 0, rank);
	}
	GROUP(0, LOCATIONS, MPI, 3, 30, 20, 10);
	GROUP(1, GROUP, MPI, 3, 0, 1, 2);
	GROUP(2, SELF, MPI, 0, 0);
	GROUP(3, GROUP, MPI, 2, 0, 1);
	GROUP(4, GROUP, MPI, 1, 2);
	GROUP(5, LOCATIONS, CUDA, 3, 10, 20, 30);
	GROUP(6, GROUP, CUDA, 3, 0, 1, 2);
	DEFINE(Comm, WORLD, 4, 1, OTF2_UNDEFINED_COMM, 0);
	DEFINE(Comm, SELF, 4, 2, OTF2_UNDEFINED_COMM, 0);
	DEFINE(InterComm, INTER, 4, 3, 4, WORLD, 0);
	DEFINE(Comm, CUDA, 4, 6, OTF2_UNDEFINED_COMM, 0);
	DEFINE(RmaWin, WORLD, 4, WORLD, 0);
	DEFINE(RmaWin, CUDA, 4, CUDA, 0);
}

int main(int argc, char **argv) {
	OTF2_Archive *archive = OTF2_Archive_Open(argv[1], "corners", OTF2_FILEMODE_WRITE, 1 << 18, 1 << 18, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	OTF2_Archive_SetFlushCallbacks(archive, &(OTF2_FlushCallbacks){flush, NULL}, NULL);
	OTF2_Archive_SetSerialCollectiveCallbacks(archive);
	OTF2_Archive_OpenEvtFiles(archive);
	for (int rank = 0; rank < 3; rank++) write_rank(OTF2_Archive_GetEvtWriter(archive, 30 - 10 * rank), rank);
	write_definitions(OTF2_Archive_GetGlobalDefWriter(archive));
	return OTF2_Archive_Close(archive);
}
