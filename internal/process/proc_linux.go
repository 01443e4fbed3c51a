package process

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(a *syscall.SysProcAttr) { a.Pdeathsig = syscall.SIGKILL }

// awaitExit ends a program's group as soon as the program exits, so that a child
// which still holds its output cannot hold up the run. It does not reap the program.
func awaitExit(pid int) {
	var info unix.Siginfo
	for {
		err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT, nil)
		if err == nil {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func pids() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	var found []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			found = append(found, pid)
		}
	}
	return found
}

// usage sums the resident bytes and processor ticks of a session leader's session and descendants.
func usage(leader int) (memory, ticks int64, measured bool) {
	// Positions in /proc/PID/stat, counted from the field after the name. See proc_pid_stat(5).
	const parent, session, userTime, childSystemTime, resident = 1, 3, 11, 14, 21
	stats, children := map[int][][]byte{}, map[int][]int{}
	number := func(pid, field int) int64 {
		n, _ := strconv.ParseInt(string(stats[pid][field]), 10, 64)
		return n
	}
	var queue []int
	for _, pid := range pids() {
		line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		fields := bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
		if len(fields) <= resident {
			continue
		}
		stats[pid] = fields
		if int(number(pid, session)) == leader {
			queue = append(queue, pid)
		} else {
			above := int(number(pid, parent))
			children[above] = append(children[above], pid)
		}
	}
	for i := 0; i < len(queue); i++ {
		pid := queue[i]
		queue = append(queue, children[pid]...)
		memory += number(pid, resident) * int64(os.Getpagesize())
		for field := userTime; field <= childSystemTime; field++ {
			ticks += number(pid, field)
		}
	}
	return memory, ticks, len(queue) > 0
}

// EndUsers kills the processes that [Run] gave a Temp at or under dir. It finds
// those that left their process group, or outlived the process that ran them.
func EndUsers(dir string) { endAmong(pids(), dir) }

// endStrays is EndUsers for one run. Ids are given out in turn, so after a short
// run only the few that follow the program's own need to be looked at.
func endStrays(leader int, temp string) {
	load, _ := os.ReadFile("/proc/loadavg")
	newest, _ := strconv.Atoi(string(bytes.TrimSpace(load[bytes.LastIndexByte(load, ' ')+1:])))
	if newest < leader || newest > leader+32 {
		EndUsers(temp)
		return
	}
	var since []int
	for pid := leader + 1; pid <= newest; pid++ {
		since = append(since, pid)
	}
	endAmong(since, temp)
}

func endAmong(candidates []int, dir string) {
	if dir == "" {
		return
	}
	marker := "\x00TMPDIR=" + dir
	for _, pid := range candidates {
		environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		environment = append([]byte{0}, environment...)
		if pid != os.Getpid() && (bytes.Contains(environment, []byte(marker+"\x00")) || bytes.Contains(environment, []byte(marker+"/"))) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
