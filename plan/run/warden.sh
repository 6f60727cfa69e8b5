#!/bin/sh
# Ends a run's commands when its input closes: on Ctrl-C, and when the run dies in any way.
# Each line of input is "+ PID" or "- PID", as the leader of a command's session starts and ends.
trap '' HUP INT TERM
sessions=$(awk '$1 == "+" { live[$2] = 1 } $1 == "-" { delete live[$2] } END { for (s in live) print s }')

# Succeeds if any process was there. MPI ranks leave their process group, but not their session.
signal() {
	none=1
	for session in $sessions; do
		if pkill "-$1" -s "$session" || kill "-$1" "-$session"; then none=0; fi
	done
	return $none
}

signal TERM || exit 0
tenths=30
while [ $((tenths -= 1)) -ge 0 ] && signal 0; do sleep 0.1; done
signal KILL
exit 0
