#!/bin/sh
# A stand-in for a native tool. It runs the tool with the passes in PASSCOV_OFF switched off, and moves what the tool
# logs of that from its errors to the trace. It is a shell script since Python would take a third as long to start as
# such a tool takes to run. `script_for`, in tool.py, fills in the words between two at signs.
tool=@TOOL@

# The tool may itself be a wrapper that looks for the real one on PATH, where it must not find a stand-in again.
case ${PATH%%:*} in
*@STAND_IN_PREFIX@*) PATH=${PATH#*:} ;;
esac
[ -n "$PASSCOV_TRACE" ] || exec "$tool" "$@"
echo hello >>"$PASSCOV_TRACE"
# passcov has the loader name the programs that a test starts, to find a tool without a stand-in. This one has one.
case $LD_DEBUG_OUTPUT in
"$PASSCOV_TRACE"*) unset LD_DEBUG LD_DEBUG_OUTPUT ;;
esac

has_response_file() {
  for word; do
    case $word in @*) return 0 ;; esac
  done
  return 1
}

# The hook ends by starting this script again, with the passes that are still to be switched off.
if [ -n "${PASSCOV_OFF_AFTER_HOOK+set}" ]; then
  passes_off=$PASSCOV_OFF_AFTER_HOOK
  unset PASSCOV_OFF_AFTER_HOOK
elif { @NEEDS_HOOK@; } || { @READS_RESPONSE_FILES@ && has_response_file "$@"; }; then
  exec @HOOK_COMMAND@ "$0" "$tool" "$@"
else
  passes_off=$PASSCOV_OFF
  case " $* " in
  @LEAVE_ALONE@)
    # Only a hook can tell which passes such a call runs.
    [ -z "$PASSCOV_WATCH" ] || echo unseen >>"$PASSCOV_TRACE"
    exec "$tool" "$@"
    ;;
  esac
fi

# Switches a pass off by its other name too, and has sed put its first name in the trace.
renames=
also_known_as() {
  case ",$passes_off," in
  *",$1,"*) passes_off=$passes_off,$2 renames=$renames$3 ;;
  esac
}
@OTHER_NAMES@

# A control takes the same way as a mutant, so that only the pass's name differs.
passes_off=${passes_off:-@NO_PASS@}
set -- @FLAGS@ "$@"
@HAS_LOG@ || exec "$tool" "$@"

sort_log() {
  if [ "$are_joined" ]; then
    LC_ALL=C sed -n -E @SORT_JOINED@ -e 'w /dev/stderr' "$@"
  else
    LC_ALL=C sed -n -E @SORT_ERRORS@ -e 'w /dev/stderr' "$@"
  fi >>"$PASSCOV_TRACE"
}

# Where a test joins the tool's output and its errors, both go through the log, and so keep their order.
# The shell has a word of its own on a crash. The subshell keeps that out of the log, and the braces out of the errors.
run_tool() {
  if [ "$are_joined" ]; then
    (exec "$tool" "$@" >&3 2>&3 3>&- 4>&-)
  else
    (exec "$tool" "$@" >&4 2>&3 3>&- 4>&-)
  fi
  status=$?
}
are_joined=
[ /dev/fd/1 -ef /dev/fd/2 ] && are_joined=yes
log=$PASSCOV_TRACE-$$

case " $* " in
*[\ =]/dev/stdout\ * | *[\ =]/dev/stderr\ * | *[\ =]/dev/fd/[12]\ * | *[\ =]/proc/self/fd/[12]\ *)
  # The tool opens one of its streams anew, and would write over a log that is a file. A pipe costs one more process.
  { { run_tool "$@" 3>&1 2>/dev/null; echo "$status" >"$log"; } | sort_log; } 4>&1
  read -r status <"$log"
  ;;
*)
  run_tool "$@" 3>"$log" 4>&1 2>/dev/null
  sort_log "$log"
  ;;
esac

# The shell gives 128 + N for a tool that died of the signal N, and the test must see the same death. Any other status
# is the tool's own, such as 255. Signals 16 to 23 are left out, since some of them would stop this script for good.
case $status in
129 | 13[0-9] | 14[0-3] | 15[2-9]) kill "-$((status - 128))" $$ ;;
esac
exit "$status"
