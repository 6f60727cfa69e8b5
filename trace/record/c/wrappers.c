// Knows by their names the functions that only lead to an MPI function: wrappers, and bindings that were compiled into the program.
// standsFor in trace/symbols applies the same rule to those that were inlined.
#include "recorder.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct wrapper {
	struct wrapper *next;
	word start, size;
	char name[]; // from "MPI_" on, in any case; or empty if it may lead to any function
};

static bool skip_prefix(const char **text, const char *prefix) {
	bool found = !strncmp(*text, prefix, strlen(prefix));
	if (found) *text += strlen(prefix);
	return found;
}

// Returns what a wrapper keeps of a symbol, or NULL if that is no wrapper's.
static const char *wrapped_name(const char *name) {
	if (skip_prefix(&name, "_ZNK") || skip_prefix(&name, "_ZN")) return skip_prefix(&name, "3MPI") || skip_prefix(&name, "5boost3mpi") ? "" : NULL;
	skip_prefix(&name, "__wrap_");
	name += *name == 'p' || *name == 'P';
	return strncasecmp(name, "MPI_", 4) ? NULL : name;
}

static void add_wrappers(struct module *m, const Elf64_Sym *symbols, size_t count, const char *names, size_t names_size) {
	for (const Elf64_Sym *s = symbols; names_size && !names[names_size - 1] && s < symbols + count; s++) {
		const char *name = ELF64_ST_TYPE(s->st_info) == STT_FUNC && s->st_size && s->st_name < names_size ? wrapped_name(names + s->st_name) : NULL;
		if (!name) continue;
		struct wrapper *w = resize(NULL, sizeof *w + strlen(name) + 1);
		w->next = m->wrappers, w->start = m->bias + s->st_value, w->size = s->st_size, m->wrappers = w;
		*strchrnul(strcpy(w->name, name), '.') = 0; // the compiler's copies have names such as MPI_Send.constprop.0
	}
}

static bool is_within(uint64_t offset, uint64_t length, uint64_t size) { return offset <= size && length <= size - offset; }

static void read_symbols(struct module *m, const uint8_t *file, size_t size) {
	const Elf64_Ehdr *head = (void *)file;
	if (size < sizeof *head || memcmp(file, ELFMAG, SELFMAG) || !is_within(head->e_shoff, head->e_shnum * sizeof(Elf64_Shdr), size)) return;
	const Elf64_Shdr *sections = (void *)(file + head->e_shoff), *table = NULL;
	for (int i = 0; i < head->e_shnum; i++)
		if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table)) table = &sections[i];
	const Elf64_Shdr *names = table && table->sh_link < head->e_shnum ? &sections[table->sh_link] : NULL;
	if (names && is_within(table->sh_offset, table->sh_size, size) && is_within(names->sh_offset, names->sh_size, size))
		add_wrappers(m, (void *)(file + table->sh_offset), table->sh_size / sizeof(Elf64_Sym), (void *)(file + names->sh_offset), names->sh_size);
}

// It reads the file, because the loader knows only the symbols that a module exports.
void find_wrappers(struct module *m) {
	struct stat status;
	int file = open(m->path, O_RDONLY | O_CLOEXEC);
	void *bytes = file < 0 || fstat(file, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
	if (bytes != MAP_FAILED) read_symbols(m, bytes, status.st_size), munmap(bytes, status.st_size);
	if (file >= 0) close(file);
}

// Fortran and the large counts add suffixes to a name: mpi_send_, mpi_send_f08ts_, MPI_Send_c.
static bool is_name_of(const char *function, const char *name) {
	size_t length = strlen(function);
	if (!strcmp(function + length - 2, "_c")) length -= 2;
	if (strncasecmp(name, function, length)) return false;
	name += length + strspn(name + length, "_");
	return !*name || strstr(name, "f08") || (strchr("cf", *name) && !name[1 + strspn(name + 1, "_")]);
}

bool is_in_wrapper(const struct module *m, word address, const char *function) {
	for (const struct wrapper *w = m->wrappers; w; w = w->next)
		if (address - w->start < w->size && (!*w->name || is_name_of(function, w->name))) return true;
	return false;
}
