#!/bin/sh
# The functions that strict.go calls from inside a command. ALLOWED is the highest status that is no failure.
# The lines are joined into one, so every statement ends in a semicolon and every comment has its own line.

# oriel_report STATUS NAME: says what failed. It never returns 1, which could pass for an answer such as grep's.
oriel_report() {
	echo "oriel: $2 ended with status $1; if that is no failure, write it as { ... || true; }" >&2;
	return $(($1 == 1 ? 2 : $1));
};

# oriel_step STATUS ALLOWED NAME: leaves the shell after a step that failed.
oriel_step() {
	[ "$1" -le "$2" ] || oriel_report "$1" "$3" || exit;
	return "$1";
};

# oriel_aside STATUS ALLOWED NAME: ends the whole command from a subshell whose status the shell would not look at.
oriel_aside() {
	[ "$1" -le "$2" ] || oriel_report "$1" "$3" || kill -USR2 $$;
	return "$1";
};

# oriel_pipeline: reads "STAGE STATUS ALLOWED NAME" for each stage that did not end with 0, and "STAGE cut" before it
# if the next stage stopped reading. Most programs then die of SIGPIPE (141), but Python's exit with an error.
oriel_pipeline() (
	cut='' failed=0 last=0;
	while IFS=' ' read -r stage status allowed name; do
		case $stage:$status in
		last:*) last=$status; continue ;;
		*:cut) cut="$cut $stage "; continue ;;
		*:141) continue ;;
		esac;
		case $cut in *" $stage "*) [ "$status" -gt 125 ] || continue ;; esac;
		[ "$status" -le "$allowed" ] || oriel_report "$status" "$name" || failed=$?;
	done;
	exit $((failed ? failed : last));
);
