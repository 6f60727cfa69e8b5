//go:build cgo

#include "library.h"
#include "shim.h"

enum { MODE_WRITE = 0, SUBSTRATE_POSIX = 1, COMPRESSION_NONE = 1, EVENT_CHUNK = 256 << 10, EMPTY_STRING = 0, PARAMETER_UINT64 = 2 };

static u8 always_flush(void) { return 1; }

void *shim_create(const char *folder, const char *name, const char *description, uint64_t definition_chunk) {
	static void *const flush_callbacks[2] = {always_flush, NULL};
	void *archive = otf2.Archive_Open(folder, name, MODE_WRITE, EVENT_CHUNK, definition_chunk, SUBSTRATE_POSIX, COMPRESSION_NONE);
	if (!archive || otf2.Archive_SetFlushCallbacks(archive, flush_callbacks, NULL) || otf2.Archive_SetSerialCollectiveCallbacks(archive) ||
	    otf2.Archive_SetCreator(archive, "oriel") || otf2.Archive_SetDescription(archive, description) ||
	    otf2.Archive_OpenEvtFiles(archive) || otf2.Archive_OpenDefFiles(archive))
		return NULL;
	return archive;
}

void *shim_event_writer(void *archive, uint64_t location) { return otf2.Archive_GetEvtWriter(archive, location); }

// Writing an event empties the list of attributes.
static int write_enter(void *writer, void *attributes, const event *e) {
	const origin *o = &e->origin;
	if (o->line != UINT32_MAX) otf2.AttributeList_AddSourceCodeLocationRef(attributes, ATTRIBUTE_LINE, o->line);
	if (o->caller != UINT32_MAX) otf2.AttributeList_AddStringRef(attributes, ATTRIBUTE_CALLER, o->caller);
	if (o->module != UINT32_MAX) {
		otf2.AttributeList_AddStringRef(attributes, ATTRIBUTE_MODULE, o->module);
		otf2.AttributeList_AddUint64(attributes, ATTRIBUTE_OFFSET, o->offset);
	}
	return otf2.EvtWriter_Enter(writer, attributes, e->time, e->ref);
}

static int write_event(void *writer, void *attributes, const event *e) {
#define WRITE(name, ...) (otf2.EvtWriter_##name ? otf2.EvtWriter_##name(writer, NULL, e->time, ##__VA_ARGS__) : 0)
	switch (e->kind) {
	case EV_ENTER: return write_enter(writer, attributes, e);
	case EV_LEAVE: return WRITE(Leave, e->ref);
	case EV_SEND: return WRITE(MpiSend, e->peer, e->ref, e->tag, e->bytes);
	case EV_ISEND: return WRITE(MpiIsend, e->peer, e->ref, e->tag, e->bytes, e->request);
	case EV_ISEND_DONE: return WRITE(MpiIsendComplete, e->request);
	case EV_POST: return WRITE(MpiIrecvRequest, e->request);
	case EV_RECV: return WRITE(MpiRecv, e->peer, e->ref, e->tag, e->bytes);
	case EV_IRECV: return WRITE(MpiIrecv, e->peer, e->ref, e->tag, e->bytes, e->request);
	case EV_CANCELLED: return WRITE(MpiRequestCancelled, e->request);
	case EV_COLLECTIVE_BEGIN: return WRITE(MpiCollectiveBegin);
	case EV_COLLECTIVE_END: return WRITE(MpiCollectiveEnd, e->tag, e->ref, e->peer, e->bytes, e->received);
	case EV_COLLECTIVE_POST: return WRITE(NonBlockingCollectiveRequest, e->request);
	case EV_COLLECTIVE_DONE: return WRITE(NonBlockingCollectiveComplete, e->tag, e->ref, e->peer, e->bytes, e->received, e->request);
	case EV_PARAMETER: return WRITE(ParameterUnsignedInt, e->ref, e->bytes);
	case EV_PUT: return WRITE(RmaPut, e->ref, e->peer, e->bytes, 0);
	default: return WRITE(RmaGet, e->ref, e->peer, e->bytes, 0);
	}
}

int shim_write_events(void *writer, const event *batch, size_t count) {
	int code = 0;
	void *attributes = otf2.AttributeList_New();
	for (size_t i = 0; i < count && !code; i++) code = write_event(writer, attributes, &batch[i]);
	otf2.AttributeList_Delete(attributes);
	return code;
}

// Readers expect a file of definitions beside each file of events, even an empty one.
int shim_close_event_writer(void *archive, void *writer, uint64_t location) {
	int code = otf2.Archive_CloseEvtWriter(archive, writer);
	return code ? code : otf2.Archive_CloseDefWriter(archive, otf2.Archive_GetDefWriter(archive, location));
}

static int write_definition(void *writer, const definition *d) {
#define DEFINE(name, ...) otf2.GlobalDefWriter_Write##name(writer, __VA_ARGS__)
	switch (d->kind) {
	case DEF_CLOCK: return DEFINE(ClockProperties, d->count, 0, d->other, UINT64_MAX);
	case DEF_STRING: return DEFINE(String, d->id, d->data);
	case DEF_NODE: return DEFINE(SystemTreeNode, d->id, d->name, d->other, d->ref);
	case DEF_PROCESS: return DEFINE(LocationGroup, d->id, d->name, d->type, d->ref, UINT32_MAX);
	case DEF_LOCATION: return DEFINE(Location, d->id, d->name, d->type, d->count, d->ref);
	case DEF_REGION: return DEFINE(Region, d->id, d->name, d->name, EMPTY_STRING, d->type, d->paradigm, 0, UINT32_MAX, 0, 0);
	case DEF_GROUP: return DEFINE(Group, d->id, EMPTY_STRING, d->type, d->paradigm, 0, d->count, d->data);
	case DEF_PARAMETER: return DEFINE(Parameter, d->id, d->name, PARAMETER_UINT64);
	case DEF_ATTRIBUTE: return DEFINE(Attribute, d->id, d->name, EMPTY_STRING, d->type);
	case DEF_LINE: return DEFINE(SourceCodeLocation, d->id, d->name, d->count);
	case DEF_COMM: return DEFINE(Comm, d->id, d->name, d->ref, UINT32_MAX, 0);
	default: return DEFINE(RmaWin, d->id, d->name, d->ref, 0);
	}
}

int shim_write_definitions(void *archive, const definition *list, size_t count) {
	int code = otf2.Archive_CloseEvtFiles(archive);
	if (!code) code = otf2.Archive_CloseDefFiles(archive);
	void *writer = otf2.Archive_GetGlobalDefWriter(archive);
	for (size_t i = 0; i < count && !code; i++) code = write_definition(writer, &list[i]);
	return code;
}

int shim_finish(void *archive) { return otf2.Archive_Close(archive); }
