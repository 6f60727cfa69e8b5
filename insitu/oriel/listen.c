/* A rank's socket, and the file that tells oriel where rank 0's is. */
#include "internal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

bool oriel_prepare_descriptor(int descriptor) {
	return fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 && fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0;
}

static bool open_listener(oriel *o, const struct sockaddr *address, socklen_t length) {
	o->listener = socket(address->sa_family, SOCK_STREAM, 0);
	return o->listener >= 0 && oriel_prepare_descriptor(o->listener) && bind(o->listener, address, length) == 0 &&
	       listen(o->listener, SOMAXCONN) == 0;
}

/* A rank holds a lock on its folder from before the socket is made, so a socket in an unlocked folder is that of
 * a process that was killed. The prefix names the host, since locks may not reach the others that share TMPDIR. */
static void remove_dead_folders(const char *parent, const char *prefix) {
	DIR *all = opendir(parent);
	if (!all) return;
	for (const struct dirent *entry; (entry = readdir(all));) {
		if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0) continue;
		int folder = openat(dirfd(all), entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (folder < 0) continue;
		struct stat about;
		if (fstatat(folder, "s", &about, AT_SYMLINK_NOFOLLOW) == 0 && S_ISSOCK(about.st_mode) && about.st_uid == geteuid() &&
		    flock(folder, LOCK_EX | LOCK_NB) == 0 && unlinkat(folder, "s", 0) == 0)
			unlinkat(dirfd(all), entry->d_name, AT_REMOVEDIR);
		close(folder);
	}
	closedir(all);
}

static bool make_folder(oriel *o, const char *parent) {
	char prefix[sizeof "oriel-12345678-"];
	uint32_t host = 0;
	for (const char *c = o->place.host; *c; c++) host = host * 16777619 ^ (unsigned char)*c;
	snprintf(prefix, sizeof prefix, "oriel-%08x-", (unsigned)host);
	int length = snprintf(o->folder, sizeof o->folder, "%s/%sXXXXXX", parent ? parent : "", prefix);
	if (!parent || parent[0] != '/' || length >= (int)sizeof o->folder - 1 || !mkdtemp(o->folder)) {
		o->folder[0] = 0;
		return false;
	}
	o->folder_lock = open(o->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (o->folder_lock >= 0) flock(o->folder_lock, LOCK_EX | LOCK_NB); /* where there are no locks, nothing is removed */
	remove_dead_folders(parent, prefix);
	return true;
}

/* The socket lies in a folder that only its owner can enter. TMPDIR may be too long for a socket's name. */
static bool listen_locally(oriel *o) {
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	if (!make_folder(o, getenv("TMPDIR")) && !make_folder(o, "/tmp")) return false;
	snprintf(address.sun_path, sizeof address.sun_path, "%s/s", o->folder);
	snprintf(o->place.address, sizeof o->place.address, "unix %s", address.sun_path);
	return open_listener(o, (struct sockaddr *)&address, sizeof address) && chmod(address.sun_path, 0600) == 0;
}

static socklen_t find_interface(const char *name, struct sockaddr_storage *address) {
	struct ifaddrs *all;
	socklen_t length = 0;
	if (getifaddrs(&all) != 0) return 0;
	for (struct ifaddrs *i = all; i && !length; i = i->ifa_next)
		if (i->ifa_addr && i->ifa_addr->sa_family == AF_INET && strcmp(i->ifa_name, name) == 0)
			memcpy(address, i->ifa_addr, length = sizeof(struct sockaddr_in));
	freeifaddrs(all);
	return length;
}

static socklen_t find_host(const char *name, struct sockaddr_storage *address) {
	struct addrinfo *found;
	if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0) return 0;
	const struct addrinfo *chosen = found;
	for (const struct addrinfo *i = found; i && chosen->ai_family != AF_INET; i = i->ai_next)
		if (i->ai_family == AF_INET) chosen = i;
	socklen_t length = chosen->ai_addrlen;
	memcpy(address, chosen->ai_addr, length);
	freeaddrinfo(found);
	return length;
}

static bool listen_on_tcp(oriel *o, const char *where) {
	struct sockaddr_storage storage;
	struct sockaddr *address = (struct sockaddr *)&storage;
	socklen_t length = find_interface(where, &storage);
	if (!length) length = find_host(strcmp(where, "host") == 0 ? o->place.host : where, &storage);
	errno = EADDRNOTAVAIL;
	char host[NAME_BYTES], port[8];
	if (!length || !open_listener(o, address, length) || getsockname(o->listener, address, &length) != 0 ||
	    getnameinfo(address, length, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return false;
	bool anywhere = strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
	snprintf(o->place.address, sizeof o->place.address, !anywhere && strchr(host, ':') ? "tcp [%s]:%s" : "tcp %s:%s",
	         anywhere ? o->place.host : host, port);
	return true;
}

/* where is an interface, an address, a host's name or "host", or NULL for a local socket. */
bool oriel_listen(oriel *o, const char *where) {
	if (where ? listen_on_tcp(o, where) : listen_locally(o)) return true;
	oriel_warn("rank %d cannot listen on %s: %s", o->group.rank, where ? where : "a local socket", strerror(errno));
	return false;
}

/* A running simulation holds a lock on its file. Anything that is not an address file is the user's. */
static bool is_replaceable(const char *path) {
	char start[sizeof "oriel-live"] = {0};
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (file < 0) return errno == ENOENT;
	bool stale = read(file, start, sizeof start - 1) > 0 && strcmp(start, "oriel-live") == 0 &&
	             (flock(file, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK);
	close(file);
	return stale;
}

/* The path is absolute, since the simulation may change its folder. */
static bool choose_path(oriel *o, const char *name) {
	char folder[MAX_PATH_BYTES / 2] = "", *path = o->address_path;
	const char *given = getenv("ORIEL_ADDRESS");
	if (given && !*given) given = NULL;
	bool relative = !given || given[0] != '/';
	if (relative && !getcwd(folder, sizeof folder)) return false;
	int length = snprintf(path, MAX_PATH_BYTES, "%s%s%s%s", folder, relative ? "/" : "", given ? given : name, given ? "" : ".oriel");
	errno = ENAMETOOLONG;
	if (length > MAX_PATH_BYTES - 64) return false;
	if (is_replaceable(path)) return true;
	char *suffix = strrchr(path, '.');
	if (!suffix || strcmp(suffix, ".oriel") != 0) suffix = path + length;
	snprintf(suffix, 32, "-%ld.oriel", (long)getpid());
	oriel_warn("the usual address file is taken, so this simulation's is %s", path);
	return true;
}

static bool is_fresh(int folder, const char *name) {
	enum { FRESH_SECONDS = 30 };
	struct stat about;
	return fstatat(folder, name, &about, 0) == 0 && about.st_uid == geteuid() && difftime(time(NULL), about.st_mtime) < FRESH_SECONDS;
}

/* Clients that were started first keep NAME.oriel.wanted fresh, and each one also a file whose name begins so.
 * The folder may be large, so it is listed only if the first is there. Returns how many wait. */
static int count_waiting(const oriel *o) {
	char path[MAX_PATH_BYTES + 8];
	snprintf(path, sizeof path, "%s.wanted", o->address_path);
	if (!is_fresh(AT_FDCWD, path)) return 0;
	char *name = strrchr(path, '/');
	*name++ = 0;
	int count = 0;
	DIR *all = opendir(*path ? path : "/");
	for (const struct dirent *entry; all && (entry = readdir(all));) {
		if (strncmp(entry->d_name, name, strlen(name)) != 0 || strncmp(entry->d_name + strlen(name), "-by-", 4) != 0) continue;
		if (is_fresh(dirfd(all), entry->d_name))
			count++;
		else
			unlinkat(dirfd(all), entry->d_name, 0); /* its client was killed */
	}
	if (all) closedir(all);
	return count > 0 ? count : 1;
}

/* mkstemp makes a file that only its owner can read, and the rename makes it appear whole. */
bool oriel_write_address(oriel *o, const char *name, const char *text) {
	char draft[MAX_PATH_BYTES + 8];
	int file = -1;
	if (choose_path(o, name)) {
		snprintf(draft, sizeof draft, "%s.XXXXXX", o->address_path);
		file = mkstemp(draft);
	}
	if (file >= 0) flock(file, LOCK_EX | LOCK_NB); /* some file systems have no locks */
	bool written = file >= 0 && oriel_prepare_descriptor(file) && write(file, text, strlen(text)) == (ssize_t)strlen(text) &&
	               fsync(file) == 0;
	o->awaited = written ? count_waiting(o) : 0; /* they remove their files once they see ours */
	if (written && rename(draft, o->address_path) == 0) {
		o->address_file = file;
		return true;
	}
	oriel_warn("cannot write %s: %s; ORIEL_ADDRESS names another place", o->address_path, strerror(errno));
	if (file >= 0) {
		close(file);
		unlink(draft);
	}
	return false;
}

void oriel_remove_files(const oriel *o) {
	struct stat ours, there;
	if (o->address_file >= 0 && fstat(o->address_file, &ours) == 0 && stat(o->address_path, &there) == 0 && ours.st_ino == there.st_ino)
		unlink(o->address_path);
	if (o->folder[0]) {
		unlink(o->place.address + strlen("unix "));
		rmdir(o->folder);
	}
}

void oriel_stop_listening(oriel *o) {
	oriel_remove_files(o);
	if (o->address_file >= 0) close(o->address_file);
	if (o->listener >= 0) close(o->listener);
	if (o->folder_lock >= 0) close(o->folder_lock);
	o->address_file = o->listener = o->folder_lock = -1;
	o->folder[0] = 0;
}
