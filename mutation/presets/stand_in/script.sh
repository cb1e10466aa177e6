#!/bin/sh
# A stand-in for a native tool. It runs the tool with the passes in PASSCOV_OFF switched off, and moves what the tool
# logs of that from its errors to the trace. It is a shell script since Python would take a third as long to start as
# such a tool takes to run. `script_for`, in tool.py, fills in the words between two at signs.
tool=@TOOL@

[ -n "$PASSCOV_TRACE" ] || exec "$tool" "$@"
echo hello >>"$PASSCOV_TRACE"
case " $* " in
@LEAVE_ALONE@) exec "$tool" "$@" ;;
esac

# The hook ends by starting this script again, with the passes that are still to be switched off.
if [ -n "${PASSCOV_OFF_AFTER_HOOK+set}" ]; then
  passes_off=$PASSCOV_OFF_AFTER_HOOK
  unset PASSCOV_OFF_AFTER_HOOK
elif @NEEDS_HOOK@; then
  exec @HOOK_COMMAND@ "$0" "$tool" "$@"
else
  passes_off=$PASSCOV_OFF
fi

# A control takes the same way as a mutant, so that only the pass's name differs.
passes_off=${passes_off:-@NO_PASS@}
set -- @FLAGS@ "$@"
@HAS_LOG@ || exec "$tool" "$@"

# Where a test joins the tool's output and its errors, both go through the log, and so keep their order.
# The shell has a word of its own on a crash. The subshell keeps that out of the log, and the braces out of the errors.
log=$PASSCOV_TRACE.$$
if [ /dev/fd/1 -ef /dev/fd/2 ]; then
  { (exec "$tool" "$@" >"$log" 2>&1); status=$?; } 2>/dev/null
else
  { (exec "$tool" "$@" 2>"$log"); status=$?; } 2>/dev/null
fi

LC_ALL=C sed -n -E @LOG_COMMANDS@ -e 'w /dev/stderr' "$log" >>"$PASSCOV_TRACE"

# The shell gives 128 + N for a tool that died of the signal N, and the test must see the same death. Any other status
# is the tool's own, such as 255. Signals 16 to 23 are left out, since some of them would stop this script for good.
case $status in
129 | 13[0-9] | 14[0-3] | 15[2-9]) kill "-$((status - 128))" $$ ;;
esac
exit "$status"
