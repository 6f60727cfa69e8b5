//go:build cgo

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "library.h"
#include "shim.h"

struct library otf2;
static void *definition_callbacks, *event_callbacks;

typedef struct {
	definition *list;
	size_t count, room;
} definitions;

static int define(definitions *all, definition d, const void *data, size_t size) {
	if (all->count == all->room) {
		definition *grown = realloc(all->list, (all->room = 2 * all->room + 256) * sizeof d);
		if (!grown) return 1;
		all->list = grown;
	}
	if (size) {
		if (!(d.data = malloc(size))) return 1;
		memcpy(d.data, data, size);
	}
	all->list[all->count++] = d;
	return 0;
}

#define DEFINE(...) return define(all, (definition){__VA_ARGS__}, NULL, 0)

static int on_ClockProperties(void *all, u64 ticks) { DEFINE(.kind = DEF_CLOCK, .count = ticks); }
static int on_String(void *all, u32 id, const char *text) {
	return define(all, (definition){.kind = DEF_STRING, .id = id}, text, strlen(text) + 1);
}
static int on_SystemTreeNode(void *all, u32 id, u32 name) { DEFINE(.kind = DEF_NODE, .id = id, .name = name); }
static int on_LocationGroup(void *all, u32 id, u32 name, u8 type, u32 node) {
	DEFINE(.kind = DEF_PROCESS, .id = id, .name = name, .type = type, .ref = node);
}
static int on_Location(void *all, u64 id, u32 name, u8 type, u64 events, u32 process) {
	DEFINE(.kind = DEF_LOCATION, .id = id, .name = name, .type = type, .count = events, .ref = process);
}
static int on_Region(void *all, u32 id, u32 name, u32 canonical_name, u32 description, u8 role, u8 paradigm, u32 flags, u32 file) {
	DEFINE(.kind = DEF_REGION, .id = id, .name = name, .paradigm = paradigm, .ref = file);
}
static int on_Attribute(void *all, u32 id, u32 name) { DEFINE(.kind = DEF_ATTRIBUTE, .id = id, .name = name); }
static int on_SourceCodeLocation(void *all, u32 id, u32 file, u32 line) { DEFINE(.kind = DEF_LINE, .id = id, .name = file, .count = line); }
static int on_CallingContext(void *all, u32 id, u32 region, u32 line, u32 parent) {
	DEFINE(.kind = DEF_CONTEXT, .id = id, .ref = region, .count = line, .other = parent);
}
static int on_Group(void *all, u32 id, u32 name, u8 type, u8 paradigm, u32 flags, u32 count, const u64 *members) {
	definition d = {.kind = DEF_GROUP, .id = id, .name = name, .type = type, .paradigm = paradigm, .flags = flags, .count = count};
	return define(all, d, members, count * sizeof *members);
}
static int on_Comm(void *all, u32 id, u32 name, u32 group) { DEFINE(.kind = DEF_COMM, .id = id, .name = name, .ref = group); }
static int on_InterComm(void *all, u32 id, u32 name, u32 a, u32 b) {
	DEFINE(.kind = DEF_INTERCOMM, .id = id, .name = name, .ref = a, .other = b);
}
static int on_Parameter(void *all, u32 id, u32 name) { DEFINE(.kind = DEF_PARAMETER, .id = id, .name = name); }
static int on_RmaWin(void *all, u32 id, u32 name, u32 comm) { DEFINE(.kind = DEF_WINDOW, .id = id, .name = name, .ref = comm); }

static origin origin_in(void *attributes) {
	origin o = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};
	for (u32 i = attributes ? otf2.AttributeList_GetNumberOfElements(attributes) : 0; i-- > 0;) {
		u32 id;
		u8 type;
		u64 value;
		if (otf2.AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value)) break;
		if (type == TYPE_SOURCE_CODE_LOCATION) o.line = value;
		if (type == TYPE_CALLING_CONTEXT) o.context = value;
		if (type == TYPE_STRING && id == ATTRIBUTE_CALLER) o.caller = value;
		if (type == TYPE_STRING && id == ATTRIBUTE_MODULE) o.module = value;
		if (type == TYPE_UINT64 && id == ATTRIBUTE_OFFSET) o.offset = value;
	}
	if (o.module == UINT32_MAX) o.offset = 0; // another tool's attribute of that id
	return o;
}

#define ON(name, ...) static int on_##name(u64 location, u64 time, u64 position, event **next, void *attributes, __VA_ARGS__)
#define EMIT(...) { *(*next)++ = (event){.time = time, __VA_ARGS__}; return 0; }
#define MESSAGE u32 peer, u32 comm, u32 tag, u64 bytes
#define EMIT_MESSAGE(...) EMIT(.peer = peer, .ref = comm, .tag = tag, .bytes = bytes, __VA_ARGS__)
#define COLLECTIVE u8 operation, u32 comm, u32 root, u64 sent, u64 received
#define EMIT_COLLECTIVE(...) EMIT(.tag = operation, .ref = comm, .peer = root, .bytes = sent, .received = received, __VA_ARGS__)

ON(Enter, u32 region) EMIT(.kind = EV_ENTER, .ref = region, .origin = origin_in(attributes))
ON(CallingContextEnter, u32 context) EMIT(.kind = EV_CONTEXT_ENTER, .ref = context, .origin = origin_in(attributes))
ON(CallingContextLeave, u32 context) EMIT(.kind = EV_CONTEXT_LEAVE, .ref = context)
ON(Leave, u32 region) EMIT(.kind = EV_LEAVE, .ref = region)
ON(MpiSend, MESSAGE) EMIT_MESSAGE(.kind = EV_SEND)
ON(MpiIsend, MESSAGE, u64 request) EMIT_MESSAGE(.kind = EV_ISEND, .request = request)
ON(MpiRecv, MESSAGE) EMIT_MESSAGE(.kind = EV_RECV)
ON(MpiIrecv, MESSAGE, u64 request) EMIT_MESSAGE(.kind = EV_IRECV, .request = request)
ON(MpiIsendComplete, u64 request) EMIT(.kind = EV_ISEND_DONE, .request = request)
ON(MpiIrecvRequest, u64 request) EMIT(.kind = EV_POST, .request = request)
ON(MpiRequestCancelled, u64 request) EMIT(.kind = EV_CANCELLED, .request = request)
ON(MpiCollectiveEnd, COLLECTIVE) EMIT_COLLECTIVE(.kind = EV_COLLECTIVE_END)
ON(NonBlockingCollectiveRequest, u64 request) EMIT(.kind = EV_COLLECTIVE_POST, .request = request)
ON(NonBlockingCollectiveComplete, COLLECTIVE, u64 request) EMIT_COLLECTIVE(.kind = EV_COLLECTIVE_DONE, .request = request)
ON(RmaPut, u32 window, u32 peer, u64 bytes) EMIT(.kind = EV_PUT, .ref = window, .peer = peer, .bytes = bytes)
ON(RmaGet, u32 window, u32 peer, u64 bytes) EMIT(.kind = EV_GET, .ref = window, .peer = peer, .bytes = bytes)
ON(RmaAtomic, u32 window, u32 peer, u8 type, u64 sent, u64 received) EMIT(.kind = EV_ATOMIC, .ref = window, .peer = peer, .bytes = sent, .received = received)
ON(ParameterUnsignedInt, u32 parameter, u64 value) EMIT(.kind = EV_PARAMETER, .ref = parameter, .bytes = value)
ON(IoOperationBegin, u32 file, u8 mode, u32 flags, u64 asked, u64 id) EMIT(.kind = EV_FILE_BEGIN, .ref = file, .tag = mode, .request = id)
ON(IoOperationComplete, u32 file, u64 bytes, u64 id) EMIT(.kind = EV_FILE_END, .ref = file, .bytes = bytes, .request = id)

// A library too old to know a record never meets one.
static void listen(void *callbacks, const char *setter, void *callback) {
	int (*set)(void *, void *) = dlsym(otf2.handle, setter);
	if (set) set(callbacks, callback);
}

static void register_callbacks(void) {
	definition_callbacks = otf2.GlobalDefReaderCallbacks_New();
#define D(name) listen(definition_callbacks, "OTF2_GlobalDefReaderCallbacks_Set" #name "Callback", on_##name);
	D(ClockProperties) D(String) D(SystemTreeNode) D(LocationGroup) D(Location) D(Region) D(Group) D(Comm) D(InterComm) D(RmaWin) D(Parameter)
	D(Attribute) D(SourceCodeLocation) D(CallingContext)
	event_callbacks = otf2.EvtReaderCallbacks_New();
#define E(name) listen(event_callbacks, "OTF2_EvtReaderCallbacks_Set" #name "Callback", on_##name);
	E(Enter) E(Leave) E(MpiSend) E(MpiIsend) E(MpiRecv) E(MpiIrecv) E(MpiIsendComplete) E(MpiIrecvRequest) E(MpiRequestCancelled)
	E(MpiCollectiveEnd) E(NonBlockingCollectiveRequest) E(NonBlockingCollectiveComplete) E(RmaPut) E(RmaGet) E(RmaAtomic)
	E(IoOperationBegin) E(IoOperationComplete) E(ParameterUnsignedInt) E(CallingContextEnter) E(CallingContextLeave)
}

// Errors come back as codes, so the library need not print them.
static int stay_quiet(void *data, const char *file, u64 line, const char *function, int code) { return code; }

const char *shim_bind(void *library) {
	otf2.handle = library;
#define FIND(result, name, ...) otf2.name = dlsym(otf2.handle, "OTF2_" #name);
#define NEED(result, name, ...) FIND(result, name) if (!otf2.name) return "the library lacks OTF2_" #name;
	REQUIRED(NEED)
	SINCE_VERSION_3(FIND)
	otf2.Error_RegisterCallback(stay_quiet, NULL);
	register_callbacks();
	return NULL;
}

const char *shim_error(int code) { return otf2.Error_GetDescription(code); }

void *shim_open(const char *anchor) {
	void *reader = otf2.Reader_Open(anchor);
	if (reader) otf2.Reader_SetSerialCollectiveCallbacks(reader);
	return reader;
}

char *shim_description(void *reader) {
	char *text = NULL;
	otf2.Reader_GetDescription(reader, &text);
	return text;
}

int shim_read_definitions(void *reader, definition **list, size_t *count) {
	definitions all = {0};
	u64 read;
	void *source = otf2.Reader_GetGlobalDefReader(reader);
	int code = !source || otf2.Reader_RegisterGlobalDefCallbacks(reader, source, definition_callbacks, &all) ||
	           otf2.Reader_ReadAllGlobalDefinitions(reader, source, &read);
	*list = all.list, *count = all.count;
	return code;
}

int shim_select(void *reader, const uint64_t *locations, size_t count) {
	for (size_t i = 0; i < count; i++) otf2.Reader_SelectLocation(reader, locations[i]);
	otf2.Reader_OpenDefFiles(reader); // they are optional
	return otf2.Reader_OpenEvtFiles(reader);
}

// A location's own definitions give the library its clock offsets and its mapping of ids.
void *shim_begin_location(void *reader, uint64_t location, int has_definitions) {
	void *source = has_definitions ? otf2.Reader_GetDefReader(reader, location) : NULL;
	if (source) {
		u64 read;
		otf2.Reader_ReadAllLocalDefinitions(reader, source, &read);
		otf2.Reader_CloseDefReader(reader, source);
	}
	return otf2.Reader_GetEvtReader(reader, location);
}

int shim_read_events(void *reader, void *events, event *batch, size_t room, size_t *count, int *ended) {
	event *next = batch;
	u64 read = 0;
	int code = otf2.Reader_RegisterEvtCallbacks(reader, events, event_callbacks, &next);
	if (!code) code = otf2.Reader_ReadLocalEvents(reader, events, room, &read);
	*count = next - batch, *ended = code || read < room;
	return code;
}

void shim_end_location(void *reader, void *events) { otf2.Reader_CloseEvtReader(reader, events); }

void shim_close(void *reader) { otf2.Reader_Close(reader); }
