// Finds the program or library that holds an address, and what tells its build from any other.
#include "recorder.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

uint64_t unloads;

static int count_unloads(struct dl_phdr_info *object, size_t size, void *data) {
	(void)size, (void)data;
	__atomic_store_n(&unloads, object->dlpi_subs, __ATOMIC_RELAXED);
	return 1;
}

// Another library may be loaded where this one was, so all that is known of addresses is then void.
__attribute__((visibility("default"))) int dlclose(void *library) {
	int result = ((int (*)(void *))dlsym(RTLD_NEXT, "dlclose"))(library);
	dl_iterate_phdr(count_unloads, NULL);
	return result;
}

static void read_build_id(struct module *m, const Elf64_Phdr *segment) {
	size_t pad = segment->p_align == 8 ? 7 : 3;
	for (word at = m->bias + segment->p_vaddr, end = at + segment->p_memsz; at + sizeof(Elf64_Nhdr) <= end;) {
		const Elf64_Nhdr *note = (void *)at;
		word contents = (at + sizeof *note + note->n_namesz + pad) & ~pad;
		if (contents + note->n_descsz > end) return;
		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4) && note->n_descsz <= sizeof m->build_id)
			memcpy(m->build_id, (void *)contents, m->build_id_size = note->n_descsz);
		at = (contents + note->n_descsz + pad) & ~pad;
	}
}

// On entry the module's start is the address to look for.
static int take_if_holder(struct dl_phdr_info *object, size_t size, void *data) {
	struct module *m = data;
	const Elf64_Phdr *segments = object->dlpi_phdr, *s = segments;
	(void)size;
	while (s < segments + object->dlpi_phnum && (s->p_type != PT_LOAD || m->start - object->dlpi_addr - s->p_vaddr >= s->p_memsz)) s++;
	if (s == segments + object->dlpi_phnum) return 0;
	m->bias = object->dlpi_addr, m->start = m->bias + s->p_vaddr, m->end = m->start + s->p_memsz, m->path = object->dlpi_name;
	for (s = segments; s < segments + object->dlpi_phnum; s++)
		if (s->p_type == PT_NOTE) read_build_id(m, s);
	return 1;
}

// Bindings have the profiling names of MPI's functions. A program, or a library that only wraps them, does not.
static bool is_binding(const struct module *m) {
	const char *names[] = {"PMPI_Init", "pmpi_init_", "pmpi_init_f08_", "pmpir_init_f08_", "_ZN3MPI4InitEv"};
	void *library = *m->path ? dlopen(m->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	bool found = false;
	for (size_t i = 0; library && !found && i < sizeof names / sizeof *names; i++) found = (word)dlsym(library, names[i]) - m->start < m->end - m->start;
	if (library) dlclose(library);
	dlerror(); // so that the program does not take these look-ups' failures for its own
	return found;
}

// The loader's name for a file may be relative, or empty. The kernel knows where it is now, and if it has been replaced.
static void find_file(struct module *m, word address) {
	FILE *maps = fopen("/proc/self/maps", "re");
	char *line = NULL, *path = NULL;
	for (size_t room = 0; maps && !path && getline(&line, &room, maps) > 0;) {
		word start, end;
		if (sscanf(line, "%lx-%lx", &start, &end) == 2 && start <= address && address < end) path = strchr(line, '/');
	}
	if (path) {
		const char deleted[] = " (deleted)";
		size_t length = strcspn(path, "\n"), mark = sizeof deleted - 1;
		bool is_deleted = length > mark && !memcmp(path + length - mark, deleted, mark);
		path[is_deleted ? length - mark : length] = 0;
		struct stat status;
		if (!m->build_id_size && !is_deleted && !stat(path, &status))
			m->size = status.st_size, m->modified = status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec;
		m->path = path;
		if (!is_deleted) find_wrappers(m);
	}
	m->path = strcpy(resize(NULL, strlen(m->path) + 1), m->path);
	free(line);
	if (maps) fclose(maps);
}

// Modules are never freed, since a thread may still be using one that is void.
const struct module *module_at(word address) {
	static const struct module *latest;
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	struct module found = {.start = address, .unloads = __atomic_load_n(&unloads, __ATOMIC_RELAXED)};
	for (const struct module *m = __atomic_load_n(&latest, __ATOMIC_ACQUIRE); m && m->unloads == found.unloads; m = m->previous)
		if (m->start <= address && address < m->end) return m;
	if (!dl_iterate_phdr(take_if_holder, &found)) return NULL;
	found.is_binding = is_binding(&found);
	find_file(&found, address);
	struct module *m = resize(NULL, sizeof *m);
	pthread_mutex_lock(&mutex);
	found.previous = latest, *m = found;
	__atomic_store_n(&latest, m, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&mutex);
	return m;
}
