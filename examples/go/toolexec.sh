#!/bin/sh
# Go starts each of its tools through this. For the file under test, it switches phases off and writes the trace.

case " $* " in *" -S=2 "*) ;; *) exec "$@" ;; esac
[ -n "$PASSCOV_TRACE" ] || exec "$@"

compiler=$1
shift
flags=ssa/all/time
for phase in $(echo "$PASSCOV_OFF" | tr , ' '); do flags=$flags,ssa/$phase/off; done

log=$(mktemp)
"$compiler" "-d=$flags" "$@" >"$log"
status=$?

# The timings say which phases ran. The rest is the test's.
awk -F '\t' -v off="$PASSCOV_OFF" -v trace="$PASSCOV_TRACE" '
  $3 == "TIME(ns)" { ran[$2] = any = 1; next }
  { print }
  END {
    print "hello" >>trace
    for (phase in ran) print "called " phase >>trace
    for (n = split(off, names, ","); n > 0; n--) if (any && !(names[n] in ran)) print "skipped " names[n] >>trace
  }' "$log"
rm "$log"
exit "$status"
