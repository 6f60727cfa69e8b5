// The part of OTF2's interface that the shim uses, declared here so that a build needs no headers.
// Version 3 added only trailing parameters to these functions, so version 2 works too.
#include <stdint.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

#define EVENT void *, void *, u64 // writer, attributes, time

#define REQUIRED(X) \
	X(void *, Error_RegisterCallback, void *, void *) \
	X(const char *, Error_GetDescription, int) \
	X(void *, Reader_Open, const char *) \
	X(int, Reader_Close, void *) \
	X(int, Reader_SetSerialCollectiveCallbacks, void *) \
	X(int, Reader_GetDescription, void *, char **) \
	X(void *, Reader_GetGlobalDefReader, void *) \
	X(void *, GlobalDefReaderCallbacks_New, void) \
	X(int, Reader_RegisterGlobalDefCallbacks, void *, void *, void *, void *) \
	X(int, Reader_ReadAllGlobalDefinitions, void *, void *, u64 *) \
	X(int, Reader_SelectLocation, void *, u64) \
	X(int, Reader_OpenDefFiles, void *) \
	X(int, Reader_OpenEvtFiles, void *) \
	X(void *, Reader_GetDefReader, void *, u64) \
	X(void *, Reader_GetEvtReader, void *, u64) \
	X(int, Reader_ReadAllLocalDefinitions, void *, void *, u64 *) \
	X(int, Reader_CloseDefReader, void *, void *) \
	X(int, Reader_CloseEvtReader, void *, void *) \
	X(void *, EvtReaderCallbacks_New, void) \
	X(int, Reader_RegisterEvtCallbacks, void *, void *, void *, void *) \
	X(int, Reader_ReadLocalEvents, void *, void *, u64, u64 *) \
	X(void *, Archive_Open, const char *, const char *, u8, u64, u64, u8, u8) \
	X(int, Archive_Close, void *) \
	X(int, Archive_SetFlushCallbacks, void *, const void *, void *) \
	X(int, Archive_SetSerialCollectiveCallbacks, void *) \
	X(int, Archive_SetCreator, void *, const char *) \
	X(int, Archive_SetDescription, void *, const char *) \
	X(int, Archive_OpenEvtFiles, void *) \
	X(int, Archive_OpenDefFiles, void *) \
	X(int, Archive_CloseEvtFiles, void *) \
	X(int, Archive_CloseDefFiles, void *) \
	X(void *, Archive_GetEvtWriter, void *, u64) \
	X(void *, Archive_GetDefWriter, void *, u64) \
	X(void *, Archive_GetGlobalDefWriter, void *) \
	X(int, Archive_CloseEvtWriter, void *, void *) \
	X(int, Archive_CloseDefWriter, void *, void *) \
	X(void *, AttributeList_New, void) \
	X(int, AttributeList_Delete, void *) \
	X(u32, AttributeList_GetNumberOfElements, void *) \
	X(int, AttributeList_GetAttributeByIndex, void *, u32, u32 *, u8 *, u64 *) \
	X(int, AttributeList_AddSourceCodeLocationRef, void *, u32, u32) \
	X(int, AttributeList_AddStringRef, void *, u32, u32) \
	X(int, AttributeList_AddUint64, void *, u32, u64) \
	X(int, EvtWriter_Enter, EVENT, u32) \
	X(int, EvtWriter_Leave, EVENT, u32) \
	X(int, EvtWriter_MpiSend, EVENT, u32, u32, u32, u64) \
	X(int, EvtWriter_MpiIsend, EVENT, u32, u32, u32, u64, u64) \
	X(int, EvtWriter_MpiIsendComplete, EVENT, u64) \
	X(int, EvtWriter_MpiIrecvRequest, EVENT, u64) \
	X(int, EvtWriter_MpiRecv, EVENT, u32, u32, u32, u64) \
	X(int, EvtWriter_MpiIrecv, EVENT, u32, u32, u32, u64, u64) \
	X(int, EvtWriter_MpiRequestCancelled, EVENT, u64) \
	X(int, EvtWriter_MpiCollectiveBegin, EVENT) \
	X(int, EvtWriter_MpiCollectiveEnd, EVENT, u8, u32, u32, u64, u64) \
	X(int, EvtWriter_RmaPut, EVENT, u32, u32, u64, u64) \
	X(int, EvtWriter_RmaGet, EVENT, u32, u32, u64, u64) \
	X(int, EvtWriter_ParameterUnsignedInt, EVENT, u32, u64) \
	X(int, GlobalDefWriter_WriteAttribute, void *, u32, u32, u32, u8) \
	X(int, GlobalDefWriter_WriteSourceCodeLocation, void *, u32, u32, u32) \
	X(int, GlobalDefWriter_WriteParameter, void *, u32, u32, u8) \
	X(int, GlobalDefWriter_WriteClockProperties, void *, u64, u64, u64, u64) \
	X(int, GlobalDefWriter_WriteString, void *, u32, const char *) \
	X(int, GlobalDefWriter_WriteSystemTreeNode, void *, u32, u32, u32, u32) \
	X(int, GlobalDefWriter_WriteLocationGroup, void *, u32, u32, u8, u32, u32) \
	X(int, GlobalDefWriter_WriteLocation, void *, u64, u32, u8, u64, u32) \
	X(int, GlobalDefWriter_WriteRegion, void *, u32, u32, u32, u32, u8, u8, u32, u32, u32, u32) \
	X(int, GlobalDefWriter_WriteGroup, void *, u32, u32, u8, u8, u32, u32, const u64 *) \
	X(int, GlobalDefWriter_WriteComm, void *, u32, u32, u32, u32, u32) \
	X(int, GlobalDefWriter_WriteRmaWin, void *, u32, u32, u32, u32)

#define SINCE_VERSION_3(X) \
	X(int, EvtWriter_NonBlockingCollectiveRequest, EVENT, u64) \
	X(int, EvtWriter_NonBlockingCollectiveComplete, EVENT, u8, u32, u32, u64, u64, u64)

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
struct library {
	void *handle;
	REQUIRED(DECLARE)
	SINCE_VERSION_3(DECLARE)
};
extern struct library oriel_otf2;
#define otf2 oriel_otf2
