// Package allocation finds what this job may use of its node: the least of what the machine has,
// what its cgroup allows and what Slurm granted.
package allocation

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
)

// Limits is the job's part of this node. A count of 0 is not limited by Slurm.
type Limits struct {
	Memory   int64 // bytes, for all of the job's ranks on the node
	NodeCPUs int
	TaskCPUs int
	TempDir  string // for large files, so not in memory if that can be helped
}

// Current returns the limits of this process.
var Current = sync.OnceValue(func() Limits {
	limits := read(os.DirFS("/"), os.Getenv, physicalMemory())
	if os.Getenv("SLURM_TMPDIR") == "" && inMemory(limits.TempDir) && !inMemory("/var/tmp") {
		limits.TempDir = "/var/tmp"
	}
	return limits
})

func read(root fs.FS, getenv func(string) string, physical int64) Limits {
	number := func(name string) int {
		n, _ := strconv.Atoi(getenv(name))
		return max(n, 0)
	}
	limits := Limits{
		Memory: min(physical, cgroupMemory(root, physical)), NodeCPUs: number("SLURM_CPUS_ON_NODE"),
		TaskCPUs: number("SLURM_CPUS_PER_TASK"), TempDir: cmp.Or(getenv("SLURM_TMPDIR"), getenv("TMPDIR"), "/tmp"),
	}
	if mebibytes := cmp.Or(number("SLURM_MEM_PER_NODE"), number("SLURM_MEM_PER_CPU")*limits.NodeCPUs); mebibytes > 0 {
		limits.Memory = min(limits.Memory, int64(mebibytes)<<20)
	}
	return limits
}

// cgroupMemory returns the lowest limit from this process's cgroup up, in either version of cgroups.
// Slurm sets it on the job or the step, above the task.
func cgroupMemory(root fs.FS, limit int64) int64 {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		mount, file := "sys/fs/cgroup", "memory.max"
		switch {
		case len(fields) == 3 && fields[1] == "memory":
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		case len(fields) != 3 || fields[1] != "":
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
