// The calls into the OTF2 library. Definitions and events cross to and from Go as arrays of flat records.
#include <stddef.h>
#include <stdint.h>

enum event_kind {
	EV_ENTER, EV_LEAVE, EV_SEND, EV_ISEND, EV_ISEND_DONE, EV_POST, EV_RECV, EV_IRECV, EV_CANCELLED,
	EV_COLLECTIVE_BEGIN, EV_COLLECTIVE_END, EV_COLLECTIVE_POST, EV_COLLECTIVE_DONE, EV_PUT, EV_GET,
	EV_PARAMETER, // its value is in bytes
	EV_ATOMIC, EV_FILE_BEGIN, EV_FILE_END, EV_CONTEXT_ENTER, EV_CONTEXT_LEAVE, // only read
};

enum { TYPE_UINT64 = 4, TYPE_STRING = 11, TYPE_SOURCE_CODE_LOCATION = 20, TYPE_CALLING_CONTEXT = 21 }; // of attributes
enum { ATTRIBUTE_LINE, ATTRIBUTE_CALLER, ATTRIBUTE_MODULE, ATTRIBUTE_OFFSET };                         // their ids in an export

// An origin is what the attributes of an Enter event say of the call site. The references may be undefined.
typedef struct {
	uint32_t line, context, caller, module;
	uint64_t offset;
} origin;

typedef struct {
	origin origin;
	uint64_t time, bytes, received, request;
	uint32_t kind;
	uint32_t ref; // a region, a calling context, a communicator, a window, a file or a parameter
	uint32_t peer;
	uint32_t tag; // or a collective's operation, or the mode of a file's
} event;

enum definition_kind {
	DEF_CLOCK, DEF_STRING, DEF_NODE, DEF_PROCESS, DEF_LOCATION, DEF_REGION, DEF_GROUP, DEF_COMM, DEF_INTERCOMM, DEF_WINDOW,
	DEF_PARAMETER, DEF_ATTRIBUTE, DEF_LINE, DEF_CONTEXT,
};

// ref is a process's node, a node's parent, a location's process, a communicator's group, a window's communicator, a region's
// file or a calling context's region. count is ticks a second, a location's events, a group's members, a line's number or
// a context's line. other is the clock's length, a second group or a context's parent. A line's name is its file.
typedef struct {
	uint64_t id, count, other;
	uint32_t kind, name, ref, flags;
	uint8_t type, paradigm;
	void *data; // a string's text or a group's members, from malloc
} definition;

const char *shim_bind(void *library); // returns NULL, or what went wrong
const char *shim_error(int code);

void *shim_open(const char *anchor);
char *shim_description(void *reader);
int shim_read_definitions(void *reader, definition **list, size_t *count);
int shim_select(void *reader, const uint64_t *locations, size_t count);
void *shim_begin_location(void *reader, uint64_t location, int has_definitions);
int shim_read_events(void *reader, void *events, event *batch, size_t room, size_t *count, int *ended);
void shim_end_location(void *reader, void *events);
void shim_close(void *reader);

void *shim_create(const char *folder, const char *name, const char *description, uint64_t definition_chunk);
void *shim_event_writer(void *archive, uint64_t location);
int shim_write_events(void *writer, const event *batch, size_t count);
int shim_close_event_writer(void *archive, void *writer, uint64_t location);
int shim_write_definitions(void *archive, const definition *list, size_t count);
int shim_finish(void *archive);
